//! What the commands make of a program: an executable, a library, or C.

use super::compile::in_parallel;
use super::flags::{generated_flags, level_flags};
use super::inputs::{Inputs, digest, own_stamp};
use super::link::Product;
use super::toolchain::{COptions, Toolchain};
use super::{Console, Error, Project, Request, Result, library, output, race, runtime};
use crate::generate::Output;
use crate::options::{Entry, Options};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Builds an executable, or for `Entry::Library` a `.a` or `.so` with its header and `lam.h` beside it.
pub fn build(request: &Request, destination: &Path, console: &Console) -> Result<()> {
    if destination.is_dir() {
        let message = format!("the output `{}` is a folder; name a file with `-o`", destination.display());
        return Err(Error::Message(message));
    }
    let product = match request.options.entry {
        Entry::Library if destination.extension().is_some_and(|extension| extension == "a") => Product::Archive,
        Entry::Library => Product::SharedLibrary(destination.file_name().unwrap_or_default()),
        Entry::Main | Entry::Tests => Product::Executable,
    };
    let library_name = (product != Product::Executable).then(|| library_name(destination).display().to_string());
    let request = &Request { options: Options { library_name, ..request.options.clone() }, ..request.clone() };
    let mut project = Project::check(request, console)?;
    project.inputs.protect_from(destination)?;
    let generated = project.generate_for_compiler()?;
    let objects = project.compile(&generated, product)?;
    let built = project.link(&objects, product)?;

    let mode = if product == Product::Archive { output::PLAIN } else { output::EXECUTABLE };
    let headers = match &generated.header {
        Some(text) => library_headers(destination, text, &project.inputs)?,
        None => Vec::new(),
    };
    // Compiling and linking have found more inputs.
    project.inputs.protect_from(destination)?;
    output::write(destination, &built, mode)?;
    for (path, text) in headers {
        output::write(&path, text.as_bytes(), output::PLAIN)?;
    }
    Ok(())
}

/// The paths and texts of the headers to write beside a library. Fails if one would replace a file of the user's.
pub(super) fn library_headers<'a>(
    library: &Path,
    own_text: &'a str,
    inputs: &Inputs,
) -> Result<Vec<(PathBuf, &'a str)>> {
    let own_path = header_path(library)?;
    let mut headers = vec![(own_path.clone(), own_text)];
    let (runtime_path, runtime_text) = (library.with_file_name("lam.h"), runtime::public_header());
    // The copy that an earlier build left may have become an input.
    if !std::fs::read(&runtime_path).is_ok_and(|present| present == runtime_text.as_bytes()) {
        headers.push((runtime_path, runtime_text));
    }
    for (path, _) in &headers {
        inputs.protect_from(path)?;
    }
    protect_handwritten(&own_path)?;
    Ok(headers)
}

/// The user does not name a library's header, and so may not expect a file of that name to be replaced.
fn protect_handwritten(header: &Path) -> Result<()> {
    let present = std::fs::read(header).unwrap_or_default();
    if String::from_utf8_lossy(&present).lines().next().is_some_and(|first| !first.contains("lamc")) {
        let message =
            format!("lamc did not write `{}`, and will not replace it; name the library otherwise", header.display());
        return Err(Error::Message(message));
    }
    Ok(())
}

/// `dir/libx.so.1` gives `x`.
fn library_name(library: &Path) -> &OsStr {
    let name = library.file_name().unwrap_or_default().as_bytes();
    let end = name.windows(4).position(|part| part == b".so.").or_else(|| name.iter().rposition(|&byte| byte == b'.'));
    let stem = &name[..end.unwrap_or(name.len())];
    OsStr::from_bytes(stem.strip_prefix(b"lib").filter(|rest| !rest.is_empty()).unwrap_or(stem))
}

fn header_path(library: &Path) -> Result<PathBuf> {
    let name = library_name(library);
    if name == "lam" {
        return Err(Error::Message(
            "a library named `lam` would have the runtime's header; choose another name".into(),
        ));
    }
    Ok(library.with_file_name(name).with_added_extension("h"))
}

/// The program's executable in the cache, built first unless nothing that it was made from has changed.
pub fn cached_executable(request: &Request, console: &Console) -> Result<PathBuf> {
    let toolchain = match Toolchain::find(&request.c) {
        Ok(toolchain) => toolchain,
        Err(error) => return Project::check(request, console).and(Err(error)),
    };
    let key = digest((request, std::env::current_dir().ok(), toolchain.identity, own_stamp()));
    let path = toolchain.cache.path(key, "");
    if console.stage("searching the cache", || toolchain.cache.find(&path)).is_none() {
        let mut project = Project::check(request, console)?;
        let generated = project.generate_for_compiler()?;
        let objects = project.compile(&generated, Product::CachedExecutable)?;
        let built = project.link(&objects, Product::CachedExecutable)?;
        toolchain.cache.store(&path, &built, &project.inputs)?;
    }
    Ok(path)
}

/// Writes the program as one C file, or to standard output.
pub fn emit_c(request: &Request, destination: Option<&Path>, console: &Console) -> Result<()> {
    let project = Project::check(request, console)?;
    let text = project.generate(&Options { split: false, ..request.options.clone() })?.units.concat();
    let Some(destination) = destination.filter(|&path| path != "-") else { return output::print(&text) };
    project.inputs.protect_from(destination)?;
    output::write(destination, text.as_bytes(), output::PLAIN)
}

impl Project<'_> {
    /// The objects of the generated C, then those of the user's C files.
    fn compile(&mut self, generated: &Output, product: Product) -> Result<Vec<PathBuf>> {
        let (toolchain, console, options) = (self.toolchain()?, self.console, &self.request.options);
        let mut common = level_flags(options.optimise, options.line_directives);
        common.extend(self.preprocessor_flags()?);
        let mut user_flags = [&common[..], &toolchain.user_flags, &race::compile_flags(options)].concat();
        user_flags.extend(library::COMPILE_FLAGS.iter().filter(|_| product.is_library()).map(OsString::from));
        let own_flags = [user_flags.clone(), generated_flags(generated, &toolchain.runtime_headers()?)].concat();

        let guest = product.is_library().then(|| toolchain.guest_unit()).transpose()?;

        let mut jobs = Vec::new();
        for unit in &generated.units {
            jobs.push((toolchain.place_source(unit)?, &own_flags));
        }
        jobs.extend(guest.iter().map(|(source, flags)| (source.clone(), flags)));
        let generated_count = jobs.len();
        let sources = self.request.c.files.iter().filter(|file| COptions::is_source(file));
        jobs.extend(sources.map(|source| (source.clone(), &user_flags)));

        // Once, and not in each worker.
        toolchain.survey()?;
        let done = AtomicUsize::new(0);
        let results = console.stage("compiling C", || {
            in_parallel(&jobs, |(source, flags)| {
                let result = toolchain.compile(source, flags);
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                console.describe(format!("compiling C: {done} of {} files done", jobs.len()));
                result
            })
        });
        let mut objects = Vec::new();
        for (index, ((source, _), result)) in jobs.iter().zip(results).enumerate() {
            let is_generated = index < generated_count;
            let object = result?.or_else(|messages| {
                race::check_support(options, &messages).and(Err(refusal(source, is_generated, &messages)))
            })?;
            if !is_generated {
                console.print(&object.warnings);
            }
            self.inputs.extend(&object.inputs);
            objects.push(object.path);
        }
        Ok(objects)
    }
}

fn refusal(source: &Path, is_generated: bool, messages: &str) -> Error {
    Error::Message(if is_generated {
        let start: Vec<_> = messages.lines().take(20).collect();
        format!(
            "the C compiler failed; unless CC or CFLAGS is the cause, this is a fault in lamc\n{}",
            start.join("\n")
        )
    } else {
        format!("cannot compile `{}`\n{messages}", source.display())
    })
}

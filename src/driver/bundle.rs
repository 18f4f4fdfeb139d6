//! Writes a folder in which `make` builds the program, with no lamc and no collector installed.

use super::dependencies::prerequisites;
use super::files::Disk;
use super::flags::{LINK_GUARDS, generated_flags, level_flags};
use super::toolchain::{COptions, joined, operand, run};
use super::{Console, Error, Project, Request, Result, output, runtime};
use crate::embedded;
use crate::generate::Output;
use crate::load::Files;
use crate::options::Options;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

const FIRST_LINE: &str = "# Written by `lamc emit-c --bundle`. Run `make`; CC, CFLAGS and LDFLAGS are honoured.\n";
/// The folders of a bundle, named so that a program's own name is unlikely to be one of them.
const RUNTIME: &str = "lam-runtime";
const SOURCES: &str = "lam-sources";

pub fn emit_bundle(request: &Request, folder: &Path, console: &Console) -> Result<()> {
    let project = Project::check(request, console)?;
    let generated = project.generate(&Options { split: false, ..request.options.clone() })?;
    let makefile = folder.join("Makefile");
    if fs::read(&makefile).is_ok_and(|present| !present.starts_with(FIRST_LINE.as_bytes())) {
        let message = format!("`{}` is not a bundle's, and would be lost; name another folder", makefile.display());
        return Err(Error::Message(message));
    }
    let local = LocalFiles::of(&project)?;
    let name = request.name().to_string_lossy();
    // A name that make cannot take as a prerequisite is only ever given to the shell.
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) && !name.starts_with(['-', '.']);
    let source = if is_plain { format!("{name}.c") } else { "program.c".to_owned() };

    let mut files = vec![(folder.join(&source), generated.units.concat().into_bytes())];
    for file in &local.files {
        files.push((folder.join(local.place(file)), fs::read(file).map_err(Error::cannot("read", file))?));
    }
    files.push((makefile, project.makefile(&source, &generated, &local).into_bytes()));
    files.iter().try_for_each(|(path, _)| project.inputs.protect_from(path))?;
    runtime::unpack(embedded::SOURCES, &folder.join(RUNTIME))?;
    files.iter().try_for_each(|(path, bytes)| output::write_with_folders(path, bytes))
}

/// The user's C files, and the headers that the system does not supply.
struct LocalFiles {
    files: BTreeSet<PathBuf>,
    /// Holds them all, and the modules. The bundle copies the layout below it, so relative includes keep working.
    base: PathBuf,
}

impl LocalFiles {
    fn of(project: &Project) -> Result<Self> {
        let options = &project.request.c;
        let mut files: BTreeSet<_> = options.files.iter().map(|file| real_place(file)).collect();
        if !project.folders.is_empty() {
            let toolchain = project.toolchain()?;
            let includes = toolchain.place_source(&project.include_lines())?;
            for source in options.files.iter().filter(|file| COptions::is_source(file)).chain([&includes]) {
                let mut command = toolchain.command();
                command.args(project.preprocessor_flags()?).args(&toolchain.user_flags).args(["-MM", "-MT", "unit"]);
                let rule = run(command.arg(operand(source)))?.require("list the headers that the C files include")?;
                let read = prerequisites(&rule);
                files.extend(read.iter().filter(|file| !toolchain.cache.holds(file)).map(|file| real_place(file)));
            }
        }
        let mut base = Disk.canonical(project.folders.first().unwrap_or(&PathBuf::new()));
        for path in files.iter().cloned().chain(project.folders.iter().map(|folder| Disk.canonical(folder))) {
            while !path.starts_with(&base) && base.pop() {}
        }
        Ok(Self { files, base })
    }

    /// Where a file or folder is in the bundle.
    fn place(&self, path: &Path) -> PathBuf {
        Path::new(SOURCES).join(path.strip_prefix(&self.base).unwrap_or(Path::new("")))
    }
}

/// A file that is a link keeps its own name, by which it is included.
fn real_place(file: &Path) -> PathBuf {
    Disk.canonical(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default())
}

impl Project<'_> {
    fn makefile(&self, source: &str, generated: &Output, local: &LocalFiles) -> String {
        let (options, c) = (&self.request.options, &self.request.c);
        let search = |option, folder: &PathBuf| joined(option, local.place(&Disk.canonical(folder)));
        let mut flags = level_flags(options.optimise, options.line_directives);
        flags.extend(["-iquote", "-I"].map(|option| joined(option, RUNTIME)));
        flags.extend(self.folders.iter().map(|folder| search("-iquote", folder)));
        flags.extend(c.include_folders.iter().map(|folder| search("-I", folder)));
        flags.extend(c.macros.iter().map(|definition| joined("-D", definition)));
        let includes = embedded::INCLUDE_FOLDERS.iter().map(|folder| format!("-I{RUNTIME}/{folder}"));

        let (sources, prebuilt): (Vec<_>, Vec<_>) = c.files.iter().partition(|file| COptions::is_source(file));
        let place = |file: &PathBuf| local.place(&real_place(file));
        let mut libraries: Vec<_> = prebuilt.into_iter().map(|file| place(file).into_os_string()).collect();
        libraries.extend(c.static_link.then(|| "-static".into()));
        libraries.extend(c.library_folders.iter().map(|folder| joined("-L", Disk.canonical(folder))));
        libraries.extend(self.libraries().iter().map(|name| joined("-l", name)));
        libraries.extend(embedded::LINK_FLAGS.iter().map(Into::into));

        let mut objects = vec![format!("{RUNTIME}/generated.o")];
        let mut rules =
            format!("{}: {source}\n\t$(CC) $(FLAGS) $(CFLAGS) $(LAM_FLAGS) -c {source} -o $@\n", objects[0]);
        for (index, source) in sources.into_iter().enumerate() {
            objects.push(format!("{SOURCES}/{index}.o"));
            let source = words([place(source)]);
            rules += &format!("\n{SOURCES}/{index}.o: always\n\t$(CC) $(FLAGS) $(CFLAGS) -c {source} -o $@\n");
        }
        for unit in embedded::UNITS.iter().map(|unit| format!("{RUNTIME}/{}", unit.trim_end_matches(".c"))) {
            objects.push(format!("{unit}.o"));
            rules += &format!("\n{unit}.o: {unit}.c\n\t$(CC) $(CFLAGS) $(RUNTIME_FLAGS) -c {unit}.c -o $@\n");
        }
        let program = words([operand(self.request.name().as_ref())]);
        let variables = [
            ("FLAGS", words(flags)),
            ("LAM_FLAGS", words(generated_flags(generated, RUNTIME.as_ref()))),
            ("RUNTIME_FLAGS", format!("{} {}", words(embedded::FLAGS), words(includes))),
            ("LINK_FLAGS", words(LINK_GUARDS)),
            ("LIBRARIES", words(libraries)),
            ("OBJECTS", objects.join(" ")),
        ];
        let variables = variables.map(|(name, value)| format!("{name} = {}\n", value.replace('#', "\\#"))).concat();
        format!(
            "{FIRST_LINE}\n{variables}\n.PHONY: all always clean\n\n\
             all: $(OBJECTS)\n\t$(CC) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) -o {program} $(OBJECTS) $(LIBRARIES)\n\n\
             clean:\n\trm -f {program} $(OBJECTS)\n\n{rules}"
        )
    }
}

/// Words that come through make and the shell unchanged.
fn words(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let quote = |word: String| match word.chars().all(|c| c.is_alphanumeric() || "_-./=,+".contains(c)) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''").replace('$', "$$")),
    };
    words.into_iter().map(|word| quote(word.as_ref().to_string_lossy().into_owned())).collect::<Vec<_>>().join(" ")
}

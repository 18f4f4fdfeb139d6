//! Writes a folder in which `make` builds the program or the library, with no lamc and no collector installed.

mod local_files;
mod makefile;

use super::library::name_list;
use super::products::library_headers;
use super::{Console, Error, Project, Request, Result, output, runtime};
use crate::embedded;
use crate::options::Options;
use local_files::LocalFiles;
use makefile::FIRST_LINE;
use std::fs;
use std::path::Path;

/// The folders of a bundle, named so that a program's own name is unlikely to be one of them.
const RUNTIME: &str = "lam-runtime";
const SOURCES: &str = "lam-sources";
/// All that the program sees of the runtime. Its other headers, such as `thread.h`, would hide the user's.
const RUNTIME_HEADERS: &str = "lam-runtime/include";
/// For a library's hosts. Beside the generated C, the library's header would hide a bound one of the same name.
const HOST_HEADERS: &str = "include";
/// The files that say what a library shows, in the folder of the runtime.
const PROGRAM_NAMES: &str = "program.names";
const RUNTIME_NAMES: &str = "runtime.names";
const VERSION_SCRIPT: &str = "exports";

pub fn emit_bundle(request: &Request, folder: &Path, console: &Console) -> Result<()> {
    let mut project = Project::check(request, console)?;
    let further = project.further_assumptions();
    project.headers.assumptions.extend(further);
    let generated = project.generate(&Options { split: false, ..request.options.clone() })?;
    let makefile = folder.join("Makefile");
    if fs::read(&makefile).is_ok_and(|present| !present.starts_with(FIRST_LINE.as_bytes())) {
        let message = format!("`{}` is not a bundle's, and would be lost; name another folder", makefile.display());
        return Err(Error::Message(message));
    }
    let local = LocalFiles::of(&project)?;
    let source = source_name(&request.name().to_string_lossy());

    let mut files = vec![(folder.join(&source), generated.units.concat().into_bytes())];
    for file in &local.files {
        files.push((folder.join(local.place(file)), fs::read(file).map_err(Error::cannot("read", file))?));
    }
    if let Some(header) = &generated.header {
        let headers =
            library_headers(&folder.join(HOST_HEADERS).join(request.library_file("a")), header, &project.inputs)?;
        files.extend(headers.into_iter().map(|(path, text)| (path, text.into())));
        let lists = [
            (PROGRAM_NAMES, name_list(&project.public_names())),
            (RUNTIME_NAMES, name_list(&embedded::SHARED_NAMES)),
            (VERSION_SCRIPT, project.version_script()),
        ];
        files.extend(lists.map(|(name, text)| (folder.join(RUNTIME).join(name), text.into_bytes())));
    }
    files.push((makefile, makefile::makefile(&project, &source, &generated, &local).into_bytes()));
    files.iter().try_for_each(|(path, _)| project.inputs.protect_from(path))?;
    runtime::unpack(embedded::SOURCES, &folder.join(RUNTIME))?;
    runtime::unpack(embedded::HEADERS, &folder.join(RUNTIME_HEADERS))?;
    files.iter().try_for_each(|(path, bytes)| output::write_with_folders(path, bytes))
}

/// The generated file is named after the program, if make can take that name as a prerequisite.
fn source_name(program: &str) -> String {
    let is_plain = program.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if is_plain && !program.starts_with(['-', '.']) { format!("{program}.c") } else { "program.c".to_owned() }
}

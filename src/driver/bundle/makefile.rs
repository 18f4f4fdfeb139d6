//! The Makefile of a bundle. It compiles and links with the same flags as `lamc build`.

use super::local_files::{LocalFiles, real_place};
use super::{PROGRAM_NAMES, RUNTIME, RUNTIME_HEADERS, RUNTIME_NAMES, SOURCES, VERSION_SCRIPT};
use crate::driver::flags::{LINK_GUARDS, generated_flags, level_flags};
use crate::driver::library::{COMPILE_FLAGS, KEEP_LISTED, MERGE_FLAGS, SHARED_FLAGS};
use crate::driver::toolchain::{COptions, joined, operand};
use crate::driver::{Disk, Project};
use crate::embedded;
use crate::generate::Output;
use crate::load::Files;
use crate::options::Entry;
use std::ffi::{OsStr, OsString};

/// Tells a bundle's Makefile from one that must not be replaced.
pub const FIRST_LINE: &str = "# Written by `lamc emit-c --bundle`. Run `make`; CC, CFLAGS and LDFLAGS are honoured.\n";

/// How one object is compiled.
struct Rule {
    object: String,
    prerequisite: String,
    flags: String,
    /// Quoted for make and the shell.
    source: String,
}

/// `source` is the name of the generated C file.
pub fn makefile(project: &Project, source: &str, generated: &Output, local: &LocalFiles) -> String {
    let is_library = generated.header.is_some();
    let own_rules = program_rules(project, source, local, is_library);
    let runtime_rules: Vec<_> = embedded::UNITS.iter().map(|unit| runtime_rule(unit)).collect();
    let objects = |rules: &[Rule]| rules.iter().map(|rule| rule.object.as_str()).collect::<Vec<_>>().join(" ");
    let runtime_includes = embedded::INCLUDE_FOLDERS.iter().map(|folder| format!("-I{RUNTIME}/{folder}"));
    let variables = [
        ("FLAGS", words(common_flags(project, local)) + &ask_pkg_config(project, "--cflags")),
        ("LAM_FLAGS", words(generated_flags(generated, RUNTIME.as_ref()))),
        ("RUNTIME_FLAGS", format!("{} {}", words(embedded::FLAGS), words(runtime_includes))),
        ("LINK_FLAGS", words(LINK_GUARDS)),
        ("LIBRARIES", words(libraries(project, local)) + &ask_pkg_config(project, "--libs")),
        ("OBJECTS", objects(&own_rules)),
        ("RUNTIME_OBJECTS", objects(&runtime_rules)),
    ];

    let mut text = format!("{FIRST_LINE}\n");
    for (name, value) in variables {
        text += &format!("{name} = {}\n", value.replace('#', "\\#"));
    }
    text += &if is_library { library_targets(project, local) } else { executable_targets(project) };
    for Rule { object, prerequisite, flags, source } in own_rules.into_iter().chain(runtime_rules) {
        text += &format!("\n{object}: {prerequisite}\n\t$(CC) {flags} -c {source} -o $@\n");
    }
    text
}

fn executable_targets(project: &Project) -> String {
    let program = words([operand(project.request.name().as_ref())]);
    format!(
        "
.PHONY: all always clean

all: $(OBJECTS) $(RUNTIME_OBJECTS)
\t$(CC) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) -o {program} $(OBJECTS) $(RUNTIME_OBJECTS) $(LIBRARIES)

clean:
\trm -f {program} $(OBJECTS) $(RUNTIME_OBJECTS)
"
    )
}

/// The same steps as in `library.rs`.
fn library_targets(project: &Project, local: &LocalFiles) -> String {
    let [archive, shared] = ["a", "so"].map(|extension| words([project.request.library_file(extension)]));
    let [program, runtime] = ["sealed-program.o", "sealed-runtime.o"].map(|name| format!("{RUNTIME}/{name}"));
    let prebuilt = project.request.c.files.iter().filter(|file| COptions::is_object(file));
    let prebuilt = words(prebuilt.map(|file| local.place(&real_place(file))));
    let (merge_flags, shared_flags) = (words(MERGE_FLAGS), words(SHARED_FLAGS));
    format!(
        "\
AR = $(shell $(CC) $(CFLAGS) -print-prog-name=ar)
OBJCOPY = $(shell $(CC) $(CFLAGS) -print-prog-name=objcopy)

.PHONY: all always clean static shared
.DELETE_ON_ERROR:

all: static shared

static: {program} {runtime}
\trm -f {archive}
\t$(AR) rcsD {archive} {program} {runtime}

shared: $(OBJECTS) {runtime}
\t$(CC) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) {shared_flags} -Xlinker -soname={shared} \\
\t\t-Wl,--version-script={RUNTIME}/{VERSION_SCRIPT} -o {shared} $(OBJECTS) {runtime} $(LIBRARIES)

clean:
\trm -f {archive} {shared} {program} {runtime} $(OBJECTS) $(RUNTIME_OBJECTS)

{program}: $(OBJECTS)
\t$(CC) $(CFLAGS) {merge_flags} -o $@ $(OBJECTS) {prebuilt}
\t$(OBJCOPY) {KEEP_LISTED}{RUNTIME}/{PROGRAM_NAMES} $@

{runtime}: $(RUNTIME_OBJECTS)
\t$(CC) $(CFLAGS) {merge_flags} -o $@ $(RUNTIME_OBJECTS)
\t$(OBJCOPY) {KEEP_LISTED}{RUNTIME}/{RUNTIME_NAMES} $@
"
    )
}

/// The rules for the generated C and the user's C files.
fn program_rules(project: &Project, generated_source: &str, local: &LocalFiles, is_library: bool) -> Vec<Rule> {
    let mut flags = "$(FLAGS) $(CFLAGS)".to_owned();
    if is_library {
        flags += &format!(" {}", words(COMPILE_FLAGS));
    }
    let mut rules = vec![Rule {
        object: format!("{RUNTIME}/generated.o"),
        prerequisite: generated_source.to_owned(),
        flags: format!("{flags} $(LAM_FLAGS)"),
        source: generated_source.to_owned(),
    }];
    let user_sources = project.request.c.files.iter().filter(|file| COptions::is_source(file));
    for (index, file) in user_sources.enumerate() {
        // make cannot take every file name as a prerequisite, so these are compiled each time.
        rules.push(Rule {
            object: format!("{SOURCES}/{index}.o"),
            prerequisite: "always".to_owned(),
            flags: flags.clone(),
            source: words([local.place(&real_place(file))]),
        });
    }
    rules.extend(is_library.then(|| runtime_rule(embedded::GUEST_UNIT)));
    rules
}

fn runtime_rule(unit: &str) -> Rule {
    Rule {
        object: format!("{RUNTIME}/{}.o", unit.trim_end_matches(".c")),
        prerequisite: format!("{RUNTIME}/{unit}"),
        flags: "$(CFLAGS) $(RUNTIME_FLAGS)".to_owned(),
        source: format!("{RUNTIME}/{unit}"),
    }
}

/// The flags for both the generated C and the user's.
fn common_flags(project: &Project, local: &LocalFiles) -> Vec<OsString> {
    let (options, search) = (&project.request.options, &project.search);
    let in_bundle = |folder| local.place(&Disk.canonical(folder));
    let mut flags = level_flags(options.optimise, options.line_directives);
    flags.extend([joined("-iquote", RUNTIME_HEADERS), joined("-I", RUNTIME_HEADERS)]);
    flags.extend(search.folders.iter().map(|folder| joined("-iquote", in_bundle(folder))));
    flags.extend(search.include_folders.iter().map(|folder| joined("-I", in_bundle(folder))));
    flags.extend(search.macros.iter().map(|definition| joined("-D", definition)));
    flags
}

/// All that follows the objects on the command that links.
fn libraries(project: &Project, local: &LocalFiles) -> Vec<OsString> {
    let c = &project.request.c;
    let prebuilt = c.files.iter().filter(|file| !COptions::is_source(file));
    let mut libraries: Vec<OsString> = prebuilt.map(|file| local.place(&real_place(file)).into()).collect();
    if c.static_link && project.request.options.entry != Entry::Library {
        libraries.push("-static".into());
    }
    libraries.extend(c.library_folders.iter().map(|folder| joined("-L", Disk.canonical(folder))));
    libraries.extend(project.libraries().iter().map(|name| joined("-l", name)));
    libraries.extend(embedded::LINK_FLAGS.iter().map(Into::into));
    libraries
}

/// The flags of the program's packages, on whichever system the bundle is built.
fn ask_pkg_config(project: &Project, option: &str) -> String {
    if project.search.packages.is_empty() {
        return String::new();
    }
    let options = std::iter::once(option).chain(project.request.c.static_link.then_some("--static"));
    let arguments = words(options.chain(project.search.packages.keys().map(String::as_str)));
    format!(" $(shell $(or $(PKG_CONFIG),pkg-config) {arguments})")
}

/// Joins words so that each comes through make and the shell unchanged.
fn words(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    words.into_iter().map(|word| quote(&word.as_ref().to_string_lossy())).collect::<Vec<_>>().join(" ")
}

fn quote(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "_-./=,+".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$$"))
}

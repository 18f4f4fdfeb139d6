//! The Makefile of a bundle. It compiles and links with the same flags as `lamc build`.

use super::local_files::{LocalFiles, real_place};
use super::{RUNTIME, SOURCES};
use crate::driver::flags::{LINK_GUARDS, generated_flags, level_flags};
use crate::driver::toolchain::{COptions, joined, operand};
use crate::driver::{Disk, Project};
use crate::embedded;
use crate::generate::Output;
use crate::load::Files;
use std::ffi::{OsStr, OsString};

/// Tells a bundle's Makefile from one that must not be replaced.
pub const FIRST_LINE: &str = "# Written by `lamc emit-c --bundle`. Run `make`; CC, CFLAGS and LDFLAGS are honoured.\n";

/// How one object is compiled.
struct Rule {
    object: String,
    prerequisite: String,
    flags: &'static str,
    /// Quoted for make and the shell.
    source: String,
}

/// `source` is the name of the generated C file.
pub fn makefile(project: &Project, source: &str, generated: &Output, local: &LocalFiles) -> String {
    let rules = rules(project, source, local);
    let objects: Vec<_> = rules.iter().map(|rule| rule.object.as_str()).collect();
    let runtime_includes = embedded::INCLUDE_FOLDERS.iter().map(|folder| format!("-I{RUNTIME}/{folder}"));
    let variables = [
        ("FLAGS", words(common_flags(project, local))),
        ("LAM_FLAGS", words(generated_flags(generated, RUNTIME.as_ref()))),
        ("RUNTIME_FLAGS", format!("{} {}", words(embedded::FLAGS), words(runtime_includes))),
        ("LINK_FLAGS", words(LINK_GUARDS)),
        ("LIBRARIES", words(libraries(project, local))),
        ("OBJECTS", objects.join(" ")),
    ];
    let program = words([operand(project.request.name().as_ref())]);

    let mut text = format!("{FIRST_LINE}\n");
    for (name, value) in variables {
        text += &format!("{name} = {}\n", value.replace('#', "\\#"));
    }
    text += "\n.PHONY: all always clean\n";
    text += "\nall: $(OBJECTS)\n";
    text += &format!("\t$(CC) $(CFLAGS) $(LDFLAGS) $(LINK_FLAGS) -o {program} $(OBJECTS) $(LIBRARIES)\n");
    text += &format!("\nclean:\n\trm -f {program} $(OBJECTS)\n");
    for Rule { object, prerequisite, flags, source } in rules {
        text += &format!("\n{object}: {prerequisite}\n\t$(CC) {flags} -c {source} -o $@\n");
    }
    text
}

/// The rules for the generated C, the user's C files and the runtime.
fn rules(project: &Project, generated_source: &str, local: &LocalFiles) -> Vec<Rule> {
    let mut rules = vec![Rule {
        object: format!("{RUNTIME}/generated.o"),
        prerequisite: generated_source.to_owned(),
        flags: "$(FLAGS) $(CFLAGS) $(LAM_FLAGS)",
        source: generated_source.to_owned(),
    }];
    let user_sources = project.request.c.files.iter().filter(|file| COptions::is_source(file));
    for (index, file) in user_sources.enumerate() {
        // make cannot take every file name as a prerequisite, so these are compiled each time.
        rules.push(Rule {
            object: format!("{SOURCES}/{index}.o"),
            prerequisite: "always".to_owned(),
            flags: "$(FLAGS) $(CFLAGS)",
            source: words([local.place(&real_place(file))]),
        });
    }
    for unit in embedded::UNITS {
        rules.push(Rule {
            object: format!("{RUNTIME}/{}.o", unit.trim_end_matches(".c")),
            prerequisite: format!("{RUNTIME}/{unit}"),
            flags: "$(CFLAGS) $(RUNTIME_FLAGS)",
            source: format!("{RUNTIME}/{unit}"),
        });
    }
    rules
}

/// The flags for both the generated C and the user's.
fn common_flags(project: &Project, local: &LocalFiles) -> Vec<OsString> {
    let (options, c) = (&project.request.options, &project.request.c);
    let in_bundle = |folder| local.place(&Disk.canonical(folder));
    let mut flags = level_flags(options.optimise, options.line_directives);
    flags.extend([joined("-iquote", RUNTIME), joined("-I", RUNTIME)]);
    flags.extend(project.folders.iter().map(|folder| joined("-iquote", in_bundle(folder))));
    flags.extend(c.include_folders.iter().map(|folder| joined("-I", in_bundle(folder))));
    flags.extend(c.macros.iter().map(|definition| joined("-D", definition)));
    flags
}

/// All that follows the objects on the command that links.
fn libraries(project: &Project, local: &LocalFiles) -> Vec<OsString> {
    let c = &project.request.c;
    let prebuilt = c.files.iter().filter(|file| !COptions::is_source(file));
    let mut libraries: Vec<OsString> = prebuilt.map(|file| local.place(&real_place(file)).into()).collect();
    if c.static_link {
        libraries.push("-static".into());
    }
    libraries.extend(c.library_folders.iter().map(|folder| joined("-L", Disk.canonical(folder))));
    libraries.extend(project.libraries().iter().map(|name| joined("-l", name)));
    libraries.extend(embedded::LINK_FLAGS.iter().map(Into::into));
    libraries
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

//! Compiles the runtime and the Boehm collector, and writes the tables behind `src/driver/embedded.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Where each file is now, by the path that it has in a folder of the runtime's sources.
type Files = BTreeMap<String, PathBuf>;

/// The only list of the flags that compile a unit of the runtime.
const FLAGS: &[&str] = &[
    "-std=gnu11",
    "-O2",
    "-fPIC",
    "-fno-semantic-interposition",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-ffunction-sections",
    "-fdata-sections",
    "-fasynchronous-unwind-tables",
];
const INCLUDE_FOLDERS: &[&str] = &[".", "bdwgc/include"];

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=Cargo.lock");
    lalrpop::Configuration::new().use_cargo_dir_conventions().emit_rerun_directives(true).process()?;

    let runtime = package.join("runtime");
    let collector = find_collector(&package)?;
    let own = files_in(&runtime, &["", "heap/"], &["c", "h"])?;
    let library = files_in(&runtime.join("std"), &[""], &["lam"])?;
    let at_top = || own.iter().filter(|(path, _)| !path.contains('/'));
    let units: Vec<&String> = at_top().map(|(path, _)| path).filter(|path| path.ends_with(".c")).collect();
    let headers: Files = at_top()
        .filter(|(path, _)| path.starts_with("lam") && path.ends_with(".h"))
        .map(|(path, place)| (path.clone(), place.clone()))
        .collect();

    let mut sources = own.clone();
    let folders = ["bdwgc/", "bdwgc/include/gc/", "bdwgc/include/private/"];
    sources.extend(files_in(&collector, &folders, &["c", "h"])?);
    sources.extend(["bdwgc/extra/gc.c", "bdwgc/LICENSE"].map(|path| (path.to_owned(), collector.join(path))));

    let mut build = cc::Build::new();
    build.opt_level(2).debug(false).force_frame_pointer(false).cargo_metadata(false);
    build.flags(FLAGS);
    for folder in INCLUDE_FOLDERS {
        build.include(runtime.join(folder)).include(collector.join(folder));
    }
    let mut archive = build.clone();
    for unit in &units {
        archive.object(compile(&build, unit, &own, &out)?);
    }
    archive.try_compile("lam")?;

    let mut fingerprint = DefaultHasher::new();
    (FLAGS, fs::read(out.join("liblam.a"))?).hash(&mut fingerprint);
    for (path, place) in sources.iter().chain(&library) {
        (path, fs::read(place)?).hash(&mut fingerprint);
    }

    let mut tables = String::new();
    for (name, files) in [("LIBRARY", &library), ("HEADERS", &headers), ("SOURCES", &sources)] {
        writeln!(tables, "pub static {name}: &[File] = &[")?;
        for (path, place) in files {
            writeln!(tables, "    File {{ path: {path:?}, text: include_str!({place:?}) }},")?;
        }
        writeln!(tables, "];")?;
    }
    writeln!(tables, "pub const UNITS: &[&str] = &{units:?};")?;
    writeln!(tables, "pub const FLAGS: &[&str] = &{FLAGS:?};")?;
    writeln!(tables, "pub const INCLUDE_FOLDERS: &[&str] = &{INCLUDE_FOLDERS:?};")?;
    writeln!(tables, "pub const FINGERPRINT: u64 = {};", fingerprint.finish())?;
    Ok(fs::write(out.join("embedded.rs"), tables)?)
}

/// The folder that holds `bdwgc/`, in the crate that the collector's maintainers publish.
fn find_collector(package: &Path) -> Result<PathBuf> {
    let metadata = cargo_metadata::MetadataCommand::new().manifest_path(package.join("Cargo.toml")).exec()?;
    let found = metadata.packages.iter().find(|package| package.name == "bdwgc-alloc-sys");
    let manifest = &found.ok_or("cargo does not list the package bdwgc-alloc-sys")?.manifest_path;
    Ok(manifest.with_file_name("vendor").into())
}

/// The files with these extensions directly in the given folders of `root`.
fn files_in(root: &Path, folders: &[&str], extensions: &[&str]) -> Result<Files> {
    let mut files = Files::new();
    for folder in folders {
        for entry in fs::read_dir(root.join(folder))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)) {
                files.insert(format!("{folder}{}", entry.file_name().display()), entry.path());
            }
        }
    }
    Ok(files)
}

/// Gives a unit's object file, compiled again only if the unit, a file that it includes, or the command has changed.
fn compile(build: &cc::Build, unit: &str, own: &Files, out: &Path) -> Result<PathBuf> {
    let compiler = build.try_get_compiler()?;
    let mut hasher = DefaultHasher::new();
    (compiler.path(), compiler.args()).hash(&mut hasher);
    hash_with_includes(unit, own, &mut BTreeSet::new(), &mut hasher)?;
    let key = hasher.finish().to_string();

    let object = out.join(unit).with_extension("o");
    let stamp = object.with_extension("key");
    if !fs::read_to_string(&stamp).is_ok_and(|built| built == key) {
        fs::write(&stamp, "")?;
        let compiled = build.clone().file(&own[unit]).try_compile_intermediates()?;
        fs::rename(&compiled[0], &object)?;
        fs::write(&stamp, key)?;
    }
    Ok(object)
}

/// Follows only the runtime's own files: the collector's version is part of its include path, and so of the command.
fn hash_with_includes(path: &str, own: &Files, seen: &mut BTreeSet<String>, hasher: &mut impl Hasher) -> Result<()> {
    let Some(place) = own.get(path).filter(|_| seen.insert(path.to_owned())) else { return Ok(()) };
    let text = fs::read_to_string(place)?;
    text.hash(hasher);
    for (included, _) in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split_once('"')) {
        hash_with_includes(included, own, seen, hasher)?;
    }
    Ok(())
}

//! Compiles the runtime and the Boehm collector, and writes the tables behind `src/embedded.rs`.

#[path = "build/functions.rs"]
mod functions;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Where each file is now, by the path that it has in a folder of the runtime's sources.
type Files = BTreeMap<String, PathBuf>;

/// The only list of the flags that compile a unit of the runtime. They follow `CFLAGS`, and so override them.
const FLAGS: &[&str] = &[
    "-std=gnu11",
    "-O2",
    "-fPIC",
    "-fno-semantic-interposition",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-fast-math",
    "-fno-math-errno",
    "-fno-short-enums",
    "-fno-lto",
    "-fvisibility=default",
    "-ffunction-sections",
    "-fdata-sections",
    "-fasynchronous-unwind-tables",
];
const INCLUDE_FOLDERS: &[&str] = &[".", "bdwgc/include"];
/// Stops the build if a flag has changed something that [`FLAGS`] cannot change back.
const ASSUMPTIONS: &str = "lam_assumptions.h";
/// What each library compiles for itself, and the list of the runtime's functions that it includes.
const GUEST_UNIT: &str = "guest/guest.c";
const FUNCTION_LIST: &str = "guest/functions.h";
/// The crate in which the collector's maintainers publish its sources. Cargo.toml names the same version.
const COLLECTOR_CRATE: &str = "bdwgc-alloc-sys";
const COLLECTOR_VERSION: &str = "=0.6.16";

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=Cargo.lock");
    lalrpop::Configuration::new().use_cargo_dir_conventions().emit_rerun_directives(true).process()?;

    let runtime = package.join("runtime");
    let collector = find_collector(&package, &out)?;
    let mut own = files_in(&runtime, &["", "heap/", "guest/"], &["c", "h"])?;
    let mut headers = own.clone();
    headers.retain(|path, _| is_header_of_generated_code(path));
    let (list, public_functions) = functions::list(&headers)?;
    fs::create_dir_all(out.join("guest"))?;
    fs::write(out.join(FUNCTION_LIST), list)?;
    own.insert(FUNCTION_LIST.to_owned(), out.join(FUNCTION_LIST));
    let mut guest = Files::new();
    add_with_includes(GUEST_UNIT, &own, &mut guest)?;

    let library = files_in(&runtime.join("std"), &[""], &["lam"])?;
    let units: Vec<&str> = own.keys().map(String::as_str).filter(|path| is_unit(path)).collect();

    let mut sources = own.clone();
    let folders = ["bdwgc/", "bdwgc/include/gc/", "bdwgc/include/private/"];
    sources.extend(files_in(&collector, &folders, &["c", "h"])?);
    sources.extend(["bdwgc/extra/gc.c", "bdwgc/LICENSE"].map(|path| (path.to_owned(), collector.join(path))));

    let archive = build_archive(&units, &own, &[&runtime, &collector, &out], &out)?;

    let mut tables = String::new();
    for (name, files) in [("LIBRARY", &library), ("HEADERS", &headers), ("GUEST", &guest), ("SOURCES", &sources)] {
        write_file_table(&mut tables, name, files)?;
    }
    writeln!(tables, "pub const UNITS: &[&str] = &{units:?};")?;
    writeln!(tables, "pub const GUEST_UNIT: &str = {GUEST_UNIT:?};")?;
    writeln!(tables, "pub const PUBLIC_FUNCTIONS: &[&str] = &{public_functions:?};")?;
    writeln!(tables, "pub const FLAGS: &[&str] = &{FLAGS:?};")?;
    writeln!(tables, "pub const INCLUDE_FOLDERS: &[&str] = &{INCLUDE_FOLDERS:?};")?;
    writeln!(tables, "pub const FINGERPRINT: u64 = {};", fingerprint(&archive, &[&sources, &library])?)?;
    Ok(fs::write(out.join("embedded.rs"), tables)?)
}

/// The C files in folders below the runtime's are not compiled alone: a unit includes them.
fn is_unit(path: &str) -> bool {
    !path.contains('/') && path.ends_with(".c")
}

fn is_header_of_generated_code(path: &str) -> bool {
    !path.contains('/') && path.starts_with("lam") && path.ends_with(".h")
}

/// Compiles the units into `liblam.a`, and gives its path. [`INCLUDE_FOLDERS`] are looked for in each of `roots`.
fn build_archive(units: &[&str], own: &Files, roots: &[&Path], out: &Path) -> Result<PathBuf> {
    let mut build = cc::Build::new();
    build.opt_level(2).debug(false).force_frame_pointer(false);
    for folder in INCLUDE_FOLDERS {
        build.includes(roots.iter().map(|root| root.join(folder)));
    }
    // This also tells cargo to run the script again when `CC`, `CFLAGS` or their kin change.
    let compiler = build.try_get_compiler()?;
    for unit in units {
        build.object(compile(&compiler, unit, own, out)?);
    }
    // The archive is embedded in lamc, not linked with it.
    build.cargo_metadata(false).try_compile("lam")?;
    Ok(out.join("liblam.a"))
}

fn write_file_table(tables: &mut String, name: &str, files: &Files) -> std::fmt::Result {
    writeln!(tables, "pub static {name}: &[File] = &[")?;
    for (path, place) in files {
        writeln!(tables, "    File {{ path: {path:?}, text: include_str!({place:?}) }},")?;
    }
    writeln!(tables, "];")
}

/// A hash of all that is embedded.
fn fingerprint(archive: &Path, tables: &[&Files]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    (FLAGS, fs::read(archive)?).hash(&mut hasher);
    for (path, place) in tables.iter().copied().flatten() {
        (path, fs::read(place)?).hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// The folder that holds `bdwgc/`.
///
/// Cargo is asked about a small package that depends on the collector's crate alone. Asked about lamc, it would need
/// every crate that lamc's tests use, and might write to lamc's lock file.
fn find_collector(package: &Path, out: &Path) -> Result<PathBuf> {
    let folder = out.join("collector");
    let (manifest, lock) = (folder.join("Cargo.toml"), folder.join("Cargo.lock"));
    let dependency = format!("{COLLECTOR_CRATE} = {{ version = '{COLLECTOR_VERSION}', default-features = false }}");
    let sections = ["[workspace]", "[package]", "name = 'collector'", "[lib]", "path = 'none.rs'", "[dependencies]"];
    fs::create_dir_all(&folder)?;
    fs::write(&manifest, format!("{}\n{dependency}\n", sections.join("\n")))?;
    let host = env::var("HOST")?;
    let ask_cargo = |options: &[&str]| {
        let options = options.iter().copied().chain(["--filter-platform", &host]).map(str::to_owned);
        // The working folder decides which configuration cargo reads, and so whether sources are vendored.
        let mut command = cargo_metadata::MetadataCommand::new();
        command.manifest_path(&manifest).current_dir(package).other_options(options.collect::<Vec<_>>()).exec()
    };
    // `cargo fetch` and `cargo vendor` bring the crate, but `cargo build` does not, because it is never compiled.
    // Only then is it downloaded here, at the versions and checksums that lamc's lock file gives.
    fs::write(&lock, "")?;
    let metadata = match ask_cargo(&["--offline"]) {
        Ok(metadata) => metadata,
        Err(_) => {
            fs::write(&lock, fs::read(package.join("Cargo.lock"))?)?;
            let advice = "to build offline, run `cargo fetch` first";
            ask_cargo(&[]).map_err(|error| format!("cannot fetch {COLLECTOR_CRATE}; {advice}: {error}"))?
        }
    };
    let found = metadata.packages.iter().find(|package| package.name == COLLECTOR_CRATE);
    let manifest = &found.ok_or(format!("cargo does not list the package {COLLECTOR_CRATE}"))?.manifest_path;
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

/// Gives a unit's object file, compiled again only if the unit, a file that it includes, or the compiler has changed.
fn compile(compiler: &cc::Tool, unit: &str, own: &Files, out: &Path) -> Result<PathBuf> {
    let object = out.join(unit).with_extension("o");
    // The cc crate would put `CFLAGS` after any flags that it was given.
    let mut command = compiler.to_command();
    command.args(FLAGS).arg("-include").arg(&own[ASSUMPTIONS]).arg("-c").arg(&own[unit]).arg("-o").arg(&object);

    let mut hasher = DefaultHasher::new();
    (format!("{command:?}"), compiler.to_command().arg("--version").output()?.stdout).hash(&mut hasher);
    let mut read = Files::new();
    add_with_includes(ASSUMPTIONS, own, &mut read)?;
    add_with_includes(unit, own, &mut read)?;
    for place in read.values() {
        fs::read(place)?.hash(&mut hasher);
    }
    let key = hasher.finish().to_string();

    let stamp = object.with_extension("key");
    if !fs::read_to_string(&stamp).is_ok_and(|built| built == key) {
        fs::write(&stamp, "")?;
        let compiled = command.output()?;
        for line in String::from_utf8_lossy(&compiled.stderr).lines() {
            println!("cargo::warning={line}");
        }
        if !compiled.status.success() {
            return Err(format!("cannot compile runtime/{unit}").into());
        }
        fs::write(&stamp, key)?;
    }
    Ok(object)
}

/// Follows only the runtime's own files: the collector's version is part of its include path, and so of the command.
fn add_with_includes(path: &str, own: &Files, found: &mut Files) -> Result<()> {
    let Some(place) = own.get(path).filter(|_| !found.contains_key(path)) else { return Ok(()) };
    found.insert(path.to_owned(), place.clone());
    let text = fs::read_to_string(place)?;
    for (included, _) in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split_once('"')) {
        add_with_includes(included, own, found)?;
    }
    Ok(())
}

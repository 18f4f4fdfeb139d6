//! What an `#include` means in one program: where headers are looked for, and under which macros.
//!
//! A header beside a module comes before any other of its name. But all modules share one C file, and so one search
//! path. If `util.h` is beside both `main.lam` and `lib/text.lam`, the latter's must be `lib/util.h` in C.

use crate::check::tree::{Binding, Setting, Text};
use crate::diagnostic::Diagnostic;
use crate::driver::inputs::Inputs;
use crate::driver::packages::Package;
use crate::driver::toolchain::{Toolchain, joined, operand};
use crate::driver::{COptions, Disk, Result};
use crate::load::Files;
use crate::options::Include;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

#[derive(Default)]
pub struct HeaderSearch {
    /// The folders of the user's modules, the root's first.
    pub folders: Vec<PathBuf>,
    /// Those of `-I`, then those of `include`.
    pub include_folders: IndexSet<PathBuf>,
    /// Those of `-D`, then those of `define`.
    pub macros: Vec<OsString>,
    pub packages: IndexMap<String, Package>,
}

impl HeaderSearch {
    pub fn new(folders: Vec<PathBuf>, c: &COptions) -> Self {
        let include_folders = c.include_folders.iter().cloned().collect();
        Self { folders, include_folders, macros: c.macros.clone(), packages: IndexMap::new() }
    }

    /// Adds what the headings of `extern`s ask for, and gives their errors. Each comes with the folder of its module.
    pub fn add_bindings(
        &mut self,
        bindings: &[(Binding, PathBuf)],
        c: &COptions,
        toolchain: &Toolchain,
        inputs: &mut Inputs,
    ) -> Result<Vec<Diagnostic>> {
        let values_of = |setting| bindings.iter().flat_map(move |(binding, _)| binding.values_of(setting));
        let mut errors = self.add_macros(values_of(Setting::Define));
        for (binding, folder) in bindings {
            self.include_folders.extend(binding.values_of(Setting::Include).map(|path| folder.join(&path.value)));
        }
        for name in values_of(Setting::Package) {
            if !self.packages.contains_key(&name.value) {
                match Package::find(name, c.static_link, toolchain, inputs)? {
                    Ok(package) => _ = self.packages.insert(name.value.clone(), package),
                    Err(error) => errors.push(error),
                }
            }
        }
        Ok(errors)
    }

    /// The command line has the last word on a macro.
    fn add_macros<'b>(&mut self, definitions: impl Iterator<Item = &'b Text>) -> Vec<Diagnostic> {
        let name_of = |definition: &str| definition.split('=').next().unwrap_or_default().to_owned();
        let given: Vec<_> = self.macros.iter().map(|definition| name_of(&definition.to_string_lossy())).collect();
        let (mut firsts, mut errors) = (IndexMap::new(), Vec::new());
        for definition in definitions.filter(|definition| !given.contains(&name_of(&definition.value))) {
            let name = name_of(&definition.value);
            let first = *firsts.entry(name.clone()).or_insert(definition);
            if first.value != definition.value {
                let error = Diagnostic::error(definition.span, format!("`{name}` is given two values"));
                errors.push(
                    error.related(first.span, "the other").help("all of a program's headers are compiled together"),
                );
            }
        }
        self.macros.extend(firsts.values().map(|definition| (&definition.value).into()));
        errors
    }

    /// The flags that decide what an `#include` means, apart from `CFLAGS`.
    pub fn flags(&self, toolchain: &Toolchain) -> Result<Vec<OsString>> {
        let runtime = toolchain.runtime_headers()?;
        // `-iquote` keeps a file such as `string.h` beside the source from hiding the system's from other headers.
        let quoted = std::iter::once(&runtime).chain(&self.folders).map(|folder| joined("-iquote", operand(folder)));
        let angled = std::iter::once(&runtime).chain(&self.include_folders).map(|folder| joined("-I", operand(folder)));
        let macros = self.macros.iter().map(|definition| joined("-D", definition));
        let of_packages = self.packages.values().flat_map(|package| package.compile_flags.iter().cloned());
        Ok(quoted.chain(angled).chain(of_packages).chain(macros).collect())
    }

    /// How C is to include the header of each binding.
    pub fn locate(&self, bindings: &[(Binding, PathBuf)], inputs: &mut Inputs) -> Vec<Include> {
        let mut first_paths = FxHashMap::default();
        let include = |(binding, folder): &(Binding, PathBuf)| {
            let Location { include_path: path, file } = self.locate_one(&binding.header.value, folder, inputs);
            let first_path = match file {
                Some(file) => first_paths.entry(file).or_insert_with(|| path.clone()).clone(),
                None => path.clone(),
            };
            Include { path, first_path }
        };
        bindings.iter().map(include).collect()
    }

    /// Every place that is tried becomes an input, since a header that appears there later changes the build.
    fn locate_one(&self, name: &str, module_folder: &Path, inputs: &mut Inputs) -> Location {
        let candidates = self.folders.iter().chain(&self.include_folders).map(|folder| folder.join(name));
        let matches: Vec<_> = candidates.filter(|candidate| inputs.add_place(candidate)).collect();
        let first_match = matches.first().map(|path| Disk.canonical(path));
        let beside_module = module_folder.join(name);
        if matches.contains(&beside_module) {
            let wanted = Disk.canonical(&beside_module);
            if first_match.as_ref() != Some(&wanted) {
                let path = relative_path(&Disk.canonical(&self.folders[0]), &wanted);
                return Location { include_path: path.display().to_string(), file: Some(wanted) };
            }
        }
        Location { include_path: name.to_owned(), file: first_match }
    }
}

struct Location {
    include_path: String,
    /// The canonical path. Absent for a header that only the C compiler can find, such as the system's.
    file: Option<PathBuf>,
}

/// The relative path from one canonical path to another.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let upwards = from.components().skip(shared).map(|_| Component::ParentDir);
    upwards.chain(to.components().skip(shared)).collect()
}

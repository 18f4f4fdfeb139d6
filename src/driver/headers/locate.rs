//! Decides by which path C includes the header of each `extern` block.
//!
//! A header beside a block's module comes before any other of its name. But all blocks share one C file, and so one
//! search path. If `util.h` is beside both `main.lam` and `lib/text.lam`, the latter's must be `lib/util.h` in C.

use crate::check::tree::ExternBlock;
use crate::driver::{Disk, Project};
use crate::load::{Files, folder_of};
use crate::options::Include;
use rustc_hash::FxHashMap;
use std::path::{Component, Path, PathBuf};

struct Location {
    include_path: String,
    /// The canonical path. Absent for a header that only the C compiler can find, such as the system's.
    file: Option<PathBuf>,
}

impl Project<'_> {
    pub(in crate::driver) fn locate_headers(&mut self) {
        let mut first_paths = FxHashMap::default();
        for (index, block) in self.extern_blocks() {
            let Location { include_path: path, file } = self.locate(block);
            let first_path = match file {
                Some(file) => first_paths.entry(file).or_insert_with(|| path.clone()).clone(),
                None => path.clone(),
            };
            self.headers.includes.insert(index, Include { path, first_path });
        }
    }

    fn locate(&mut self, block: &ExternBlock) -> Location {
        let (name, span) = &block.header;
        let beside_module = folder_of(&self.analysis.sources.files[span.file].path, &Disk).join(name);
        let matches = self.search(name);
        let first_match = matches.first().map(|path| Disk.canonical(path));
        if matches.contains(&beside_module) {
            let wanted = Disk.canonical(&beside_module);
            if first_match.as_ref() != Some(&wanted) {
                let path = relative_path(&Disk.canonical(&self.folders[0]), &wanted);
                return Location { include_path: path.display().to_string(), file: Some(wanted) };
            }
        }
        Location { include_path: name.clone(), file: first_match }
    }

    /// The files of this name in the modules' folders and those of `-I`, in the C compiler's order. Every place that is
    /// tried becomes an input, since a header that appears there later changes the build.
    fn search(&mut self, name: &str) -> Vec<PathBuf> {
        let folders = self.folders.iter().chain(&self.request.c.include_folders);
        folders.map(|folder| folder.join(name)).filter(|candidate| self.inputs.add_place(candidate)).collect()
    }
}

/// The relative path from one canonical path to another.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let upwards = from.components().skip(shared).map(|_| Component::ParentDir);
    upwards.chain(to.components().skip(shared)).collect()
}

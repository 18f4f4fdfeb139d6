//! What is measured: the suites, and each row's program and arguments. Sizes are chosen so that OCaml takes about half
//! a second on a program, and arrive on the command line so that no compiler can fold the work away.

use std::path::{Path, PathBuf};

use crate::toolchain::Language;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Suite {
    Programs,
    Untuned,
    Applications,
    HeldOut,
    Library,
    Boundary,
    Startup,
    Tasks,
    Abstraction,
    Heap,
    Build,
    Scaling,
}

impl Suite {
    /// Those of whole programs, which the chart shows.
    pub const CHARTED: [Suite; 4] = [Suite::Programs, Suite::Untuned, Suite::Applications, Suite::HeldOut];
    pub const OTHERS: [Suite; 8] = [
        Suite::Library,
        Suite::Boundary,
        Suite::Startup,
        Suite::Tasks,
        Suite::Abstraction,
        Suite::Heap,
        Suite::Build,
        Suite::Scaling,
    ];

    /// Also the folder under benches/ that holds the suite's programs.
    pub fn name(self) -> &'static str {
        match self {
            Suite::Programs => "programs",
            Suite::Untuned => "untuned",
            Suite::Applications => "applications",
            Suite::HeldOut => "held_out",
            Suite::Library => "library",
            Suite::Boundary => "boundary",
            Suite::Startup => "startup",
            Suite::Tasks => "tasks",
            Suite::Abstraction => "abstraction",
            Suite::Heap => "heap",
            Suite::Build => "build",
            Suite::Scaling => "scaling",
        }
    }

    pub fn default_runs(self) -> u32 {
        match self {
            Suite::Startup => 200,
            Suite::Scaling => 1,
            _ => 5,
        }
    }

    /// The rows that time a running program beside its twins.
    pub fn cases(self) -> Vec<Case> {
        match self {
            Suite::Programs => programs(),
            Suite::Untuned => untuned(),
            Suite::Applications => applications(),
            Suite::HeldOut => held_out(),
            Suite::Library => library(),
            Suite::Boundary => boundary(),
            Suite::Startup => vec![Case::new("hello", Program::new(Suite::Startup, "hello"), "")],
            Suite::Tasks => tasks(),
            Suite::Abstraction | Suite::Heap | Suite::Build | Suite::Scaling => Vec::new(),
        }
    }
}

/// A path inside the repository.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// C code that the Lam program and its C twin are both linked with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Companion {
    /// Functions that the program calls.
    Callee(&'static str),
    /// A `main` that calls the program, which is then a library.
    Host(&'static str),
}

/// A Lam program with its twins: the files of one name in the suite's folder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Program {
    pub suite: Suite,
    pub stem: &'static str,
    pub companion: Option<Companion>,
}

impl Program {
    pub fn new(suite: Suite, stem: &'static str) -> Self {
        Program { suite, stem, companion: None }
    }

    pub fn beside(&self, file: &str) -> PathBuf {
        project_path(&format!("benches/{}/{file}", self.suite.name()))
    }

    /// The source in a language. Lam programs that are also examples live only in examples/.
    pub fn source(&self, language: Language) -> PathBuf {
        let file = format!("{}.{}", self.stem, language.extension());
        let path = self.beside(&file);
        if language == Language::Lam && !path.exists() { project_path("examples").join(file) } else { path }
    }
}

pub struct Case {
    pub name: String,
    pub program: Program,
    pub arguments: String,
    /// Lines to supply on standard input.
    pub input_lines: usize,
    /// A peer whose standard library has nothing for this case.
    pub without: Option<Language>,
    /// For a library case, the operation and how many items it handles in all.
    pub work: Option<(&'static str, usize)>,
}

impl Case {
    pub fn new(name: &str, program: Program, arguments: &str) -> Self {
        Case { name: name.into(), program, arguments: arguments.into(), input_lines: 0, without: None, work: None }
    }

    pub fn has_twin(&self, language: Language) -> bool {
        self.without != Some(language) && self.program.source(language).exists()
    }
}

fn programs() -> Vec<Case> {
    let case = |stem, arguments| Case::new(stem, Program::new(Suite::Programs, stem), arguments);
    vec![
        case("binary_trees", "18"),
        case("red_black_tree", "1500000 0"),
        Case { name: "red_black_versions".into(), ..case("red_black_tree", "700000 10") },
        case("derivative", "10"),
        case("constant_folding", "17 20"),
        case("queens", "11 12 12"),
        case("leftist_heap", "50000 20"),
        case("merge_sort", "50000 20"),
        case("pipelines", "2000 7000"),
        case("combinators", "10 4000"),
        case("interpreter", "32"),
        case("exceptions", "20000000"),
        case("hash_maps", "1500000"),
        case("word_frequency", "250000"),
        case("virtual_calls", "1000 30000"),
        case("ray_spheres", "1600"),
        case("nbody", "5000000"),
        case("spectral_norm", "2500"),
        case("fannkuch", "10"),
        case("matrix_multiply", "700"),
        case("edit_distance", "9000"),
    ]
}

fn untuned() -> Vec<Case> {
    let case = |stem, arguments| Case::new(stem, Program::new(Suite::Untuned, stem), arguments);
    vec![
        case("dijkstra", "50000 6"),
        case("lru_cache", "50000 1500000"),
        case("stack_vm", "32"),
        case("regex_match", "1000000"),
        case("fft", "14 100"),
        case("big_numbers", "24000 48000"),
        case("lazy_streams", "1500 1200000"),
        case("ledger", "2000 130000"),
        case("sat_solver", "60 80"),
        case("life", "200 210"),
        case("tokens", "10 1500"),
        case("record_sort", "120000"),
        case("trie", "70000 120000"),
        case("integrate", "800 2000000"),
        case("sliding_puzzle", "31 2"),
    ]
}

fn applications() -> Vec<Case> {
    let case = |stem, arguments| Case::new(stem, Program::new(Suite::Applications, stem), arguments);
    vec![
        case("path_tracer", "10000 200 4"),
        case("order_book", "600000 5000 40"),
        case("compiler", "20000 4"),
        case("search_index", "7000 30000 3000"),
    ]
}

fn held_out() -> Vec<Case> {
    let case = |stem, arguments| Case::new(stem, Program::new(Suite::HeldOut, stem), arguments);
    vec![
        case("query_engine", "18000"),
        case("text_merge", "120 1000"),
        case("terrain_map", "140000"),
        case("service_sim", "90000"),
    ]
}

fn library() -> Vec<Case> {
    use Language::{Go, OCaml};
    // The operation, its rounds at a thousand items, its large size, and the peer that lacks it.
    let operations = [
        ("vec", 5000, 4_000_000, None),
        ("map", 1000, 2_000_000, None),
        ("map_strings", 500, 1_000_000, None),
        ("set", 1000, 2_000_000, None),
        ("tree", 400, 1_000_000, Some(Go)),
        ("heap", 500, 1_000_000, None),
        ("deque", 5000, 4_000_000, None),
        ("buffer", 5000, 8_000_000, None),
        ("list", 3000, 2_000_000, Some(Go)),
        ("sort_array", 500, 1_000_000, None),
        ("sort_list", 500, 1_000_000, Some(Go)),
        ("join_split", 1000, 2_000_000, None),
        ("interpolate", 500, 2_000_000, None),
        ("format_int", 1000, 2_000_000, None),
        ("format_fixed", 300, 1_000_000, None),
        ("format_shortest", 500, 1_000_000, Some(OCaml)),
        ("parse_int", 3000, 4_000_000, None),
        ("parse_float", 1000, 2_000_000, None),
        ("file_lines", 500, 2_000_000, None),
    ];
    let case = |operation: &'static str, size: usize, rounds: usize| {
        let label = if size < 1_000_000 { format!("{}k", size / 1000) } else { format!("{}M", size / 1_000_000) };
        let program = Program::new(Suite::Library, "library");
        let case = Case::new(&format!("{operation}/{label}"), program, &format!("{operation} {size} {rounds}"));
        Case { work: Some((operation, size * rounds)), ..case }
    };
    let mut cases = Vec::new();
    for (operation, rounds, large, without) in operations {
        cases.push(Case { without, ..case(operation, 1000, rounds) });
        cases.push(Case { without, ..case(operation, large, 1) });
    }
    cases.push(case("print_lines", 2_000_000, 1));
    cases.push(Case { input_lines: 2_000_000, ..case("read_lines", 2_000_000, 1) });
    cases
}

fn boundary() -> Vec<Case> {
    let calls = Program { companion: Some(Companion::Callee("callee.c")), ..Program::new(Suite::Boundary, "calls") };
    let exported = Program { companion: Some(Companion::Host("host.c")), ..Program::new(Suite::Boundary, "exported") };
    vec![
        Case::new("call_into_c", calls, "call 200000000"),
        Case::new("callback", calls, "callback 200000000"),
        Case::new("large_string", calls, "string 200000000"),
        Case::new("exported_call", exported, "200000000"),
        Case::new("virtual_dispatch", Program::new(Suite::Boundary, "dispatch"), "1000 300000"),
    ]
}

/// The jobs of `parallel_map`, and their size.
pub const MAP_ARGUMENTS: &str = "1200 2000";

fn tasks() -> Vec<Case> {
    let case = |name, stem, arguments| Case::new(name, Program::new(Suite::Tasks, stem), arguments);
    vec![
        case("parallel_map", "parallel_map", MAP_ARGUMENTS),
        // 600 steps take about a microsecond.
        case("both_pairs", "fork_join", "200000 1 600"),
        case("both_nested", "fork_join", "8 16 600"),
        case("channel", "channel", "1 5000000 128"),
        case("channel_crowded", "channel", "16 100000 128"),
    ]
}

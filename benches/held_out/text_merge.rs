//! Twin of text_merge.lam: two authors edit each file, their work is diffed and merged, and the patches are replayed.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

/// Replaces the old lines from `start` up to, but without, `stop`.
struct Change<'a> {
    start: usize,
    stop: usize,
    added: &'a [&'a str],
}

enum Region<'a> {
    Clean(Vec<&'a str>),
    Conflict(Vec<&'a str>, Vec<&'a str>),
}

enum PatchLine<'a> {
    Hunk(usize),
    Remove(&'a str),
    Insert(&'a str),
}

struct Commit {
    author: &'static str,
    patch: String,
}

struct File {
    original: String,
    text: String,
    history: Vec<Commit>,
}

#[derive(Clone, Copy)]
struct Credited<'a> {
    author: &'static str,
    line: &'a str,
}

fn split(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn add_line(out: &mut String, line: &str) {
    out.push_str(line);
    out.push('\n');
}

fn add_lines(out: &mut String, prefix: &str, lines: &[&str]) {
    for line in lines {
        out.push_str(prefix);
        add_line(out, line);
    }
}

// Comparing

/// Gives equal lines equal numbers, so that the search compares no strings.
fn number_lines<'a>(before: &[&'a str], after: &[&'a str]) -> (Vec<usize>, Vec<usize>) {
    let mut numbers = HashMap::new();
    let mut number = |line: &&'a str| {
        let next = numbers.len();
        *numbers.entry(*line).or_insert(next)
    };
    (before.iter().map(&mut number).collect(), after.iter().map(&mut number).collect())
}

/// Whether the best path to place `i` of the row for `d` edits comes from the diagonal above.
fn comes_down(previous: &[usize], d: usize, i: usize) -> bool {
    i == 0 || (i != d && previous[i - 1] < previous[i])
}

/// Myers's search. Each row holds how far every diagonal gets with one more edit; the unfinished row is left out.
fn search(a: &[usize], b: &[usize]) -> Vec<Vec<usize>> {
    let mut trace: Vec<Vec<usize>> = Vec::new();
    loop {
        let d = trace.len();
        let previous = trace.last().map_or(&[0][..], Vec::as_slice);
        let mut reach = Vec::with_capacity(d + 1);
        for i in 0..=d {
            let mut x = if comes_down(previous, d, i) { previous[i] } else { previous[i - 1] + 1 };
            let mut y = x + d - 2 * i;
            while x < a.len() && y < b.len() && a[x] == b[y] {
                x += 1;
                y += 1;
            }
            if x >= a.len() && y >= b.len() {
                return trace;
            }
            reach.push(x);
        }
        trace.push(reach);
    }
}

/// The pairs of lines that a shortest edit keeps, in order, and then the two ends.
fn common_lines(before: &[&str], after: &[&str]) -> Vec<(usize, usize)> {
    let (a, b) = number_lines(before, after);
    let (mut x, mut y) = (a.len(), b.len());
    let mut found = vec![(x, y)];
    for previous in search(&a, &b).iter().rev() {
        let d = previous.len();
        let i = (x + d - y) / 2;
        let down = comes_down(previous, d, i);
        let start = if down { previous[i] } else { previous[i - 1] + 1 };
        while x > start {
            x -= 1;
            y -= 1;
            found.push((x, y));
        }
        if down {
            y -= 1;
        } else {
            x -= 1;
        }
    }
    found.extend((0..x).rev().map(|at| (at, at)));
    found.reverse();
    found
}

fn diff<'a>(before: &[&str], after: &'a [&'a str]) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    let (mut x, mut y) = (0, 0);
    for (old_at, new_at) in common_lines(before, after) {
        if old_at > x || new_at > y {
            changes.push(Change { start: x, stop: old_at, added: &after[y..new_at] });
        }
        (x, y) = (old_at + 1, new_at + 1);
    }
    changes
}

// Merging

/// A stretch of the base, with changes made that lie within it.
fn rewrite<'a>(base: &[&'a str], start: usize, stop: usize, changes: &[Change<'a>]) -> Vec<&'a str> {
    let mut result = Vec::new();
    let mut at = start;
    for change in changes {
        result.extend_from_slice(&base[at..change.start]);
        result.extend_from_slice(change.added);
        at = change.stop;
    }
    result.extend_from_slice(&base[at..stop]);
    result
}

fn first_start(changes: &[Change]) -> usize {
    changes.first().map_or(usize::MAX, |first| first.start)
}

fn merge<'a>(base: &[&'a str], mut ours: &[Change<'a>], mut theirs: &[Change<'a>]) -> Vec<Region<'a>> {
    let mut regions = Vec::new();
    let mut at = 0;
    while !ours.is_empty() || !theirs.is_empty() {
        let start = first_start(ours).min(first_start(theirs));
        let (mut stop, mut left, mut right) = (start, 0, 0);
        loop {
            if first_start(&ours[left..]) <= stop {
                stop = stop.max(ours[left].stop);
                left += 1;
            } else if first_start(&theirs[right..]) <= stop {
                stop = stop.max(theirs[right].stop);
                right += 1;
            } else {
                break;
            }
        }
        let mine = rewrite(base, start, stop, &ours[..left]);
        let yours = rewrite(base, start, stop, &theirs[..right]);
        regions.push(Region::Clean(base[at..start].to_vec()));
        regions.push(if left == 0 {
            Region::Clean(yours)
        } else if right == 0 || mine == yours {
            Region::Clean(mine)
        } else {
            Region::Conflict(mine, yours)
        });
        (at, ours, theirs) = (stop, &ours[left..], &theirs[right..]);
    }
    regions.push(Region::Clean(base[at..].to_vec()));
    regions
}

/// The merged text. A conflict keeps both sides, under a note.
fn resolve(regions: &[Region]) -> String {
    let mut out = String::new();
    for region in regions {
        match region {
            Region::Clean(lines) => add_lines(&mut out, "", lines),
            Region::Conflict(mine, yours) => {
                writeln!(out, "# check: {} against {}", mine.len(), yours.len()).unwrap();
                add_lines(&mut out, "", mine);
                add_lines(&mut out, "", yours);
            }
        }
    }
    out
}

// Patches

fn format_patch(before: &[&str], changes: &[Change]) -> String {
    let mut out = String::new();
    for change in changes {
        writeln!(out, "@{}", change.start + 1).unwrap();
        add_lines(&mut out, "-", &before[change.start..change.stop]);
        add_lines(&mut out, "+", change.added);
    }
    out
}

fn parse_line(line: &str) -> Option<PatchLine<'_>> {
    match line.split_at_checked(1)? {
        ("@", rest) => Some(PatchLine::Hunk(rest.parse::<usize>().ok()? - 1)),
        ("-", rest) => Some(PatchLine::Remove(rest)),
        ("+", rest) => Some(PatchLine::Insert(rest)),
        _ => None,
    }
}

/// Applies a commit, and credits its author with the lines that it adds.
fn replay<'a>(before: Vec<Credited<'a>>, commit: &'a Commit) -> Result<Vec<Credited<'a>>, String> {
    let mut after = Vec::new();
    let mut at = 0;
    for text in commit.patch.lines() {
        match parse_line(text) {
            Some(PatchLine::Hunk(start)) => {
                after.extend_from_slice(&before[at..start]);
                at = start;
            }
            Some(PatchLine::Remove(line)) if before[at].line == line => at += 1,
            Some(PatchLine::Insert(line)) => after.push(Credited { author: commit.author, line }),
            _ => return Err(format!("bad patch: {text}")),
        }
    }
    after.extend_from_slice(&before[at..]);
    Ok(after)
}

// The authors

struct Random(usize);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % bound
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.below(words.len())]
    }
}

const AUTHORS: &[&str] = &["ada", "bela", "chen", "dara", "emil", "femi"];
const NOUNS: &[&str] = &["account", "buffer", "count", "entry", "limit", "offset", "request", "total"];
const VERBS: &[&str] = &["check", "find", "load", "merge", "store", "update"];

fn new_line(random: &mut Random) -> String {
    match random.below(8) {
        0 => String::new(),
        1 => "    end".to_string(),
        2 => format!("    if {} > {} then", random.pick(NOUNS), random.below(100)),
        _ => {
            let (target, verb, noun) = (random.pick(NOUNS), random.pick(VERBS), random.pick(NOUNS));
            format!("        {target} = {verb}_{noun}({}, {})", random.pick(NOUNS), random.below(1000))
        }
    }
}

fn add_new_lines(out: &mut String, count: usize, random: &mut Random) {
    for _ in 0..count {
        add_line(out, &new_line(random));
    }
}

fn edit(base: &[&str], random: &mut Random) -> String {
    let mut out = String::new();
    let mut at = 0;
    while at < base.len() {
        match random.below(120) {
            0 => at += 1 + random.below(5),
            1 => add_new_lines(&mut out, 1 + random.below(5), random),
            2 | 3 => {
                add_line(&mut out, &base[at].replace(random.pick(NOUNS), random.pick(NOUNS)));
                at += 1;
            }
            _ => {
                add_line(&mut out, base[at]);
                at += 1;
            }
        }
    }
    out
}

fn new_file(random: &mut Random) -> File {
    let mut text = String::new();
    add_new_lines(&mut text, 100 + random.below(1200), random);
    File { original: text.clone(), text, history: Vec::new() }
}

/// Merges two edits of a file and commits the result. Gives the number of conflicts.
fn collaborate(file: &mut File, random: &mut Random) -> usize {
    let base = split(&file.text);
    let (our_text, their_text) = (edit(&base, random), edit(&base, random));
    let (ours, theirs) = (split(&our_text), split(&their_text));
    let regions = merge(&base, &diff(&base, &ours), &diff(&base, &theirs));
    let conflicts = regions.iter().filter(|region| matches!(region, Region::Conflict(..))).count();
    let text = resolve(&regions);
    let patch = format_patch(&base, &diff(&base, &split(&text)));
    file.history.push(Commit { author: random.pick(AUTHORS), patch });
    file.text = text;
    conflicts
}

fn argument(position: usize) -> usize {
    std::env::args().nth(position).and_then(|text| text.parse().ok()).expect("a size")
}

fn main() -> Result<(), String> {
    let (count, commits) = (argument(1), argument(2));
    let mut random = Random(1);
    let mut files: Vec<File> = (0..count).map(|_| new_file(&mut random)).collect();
    let conflicts: usize = (0..commits).map(|_| collaborate(&mut files[random.below(count)], &mut random)).sum();

    let mut credit = BTreeMap::new();
    let (mut patch_bytes, mut checksum) = (0, 0u32);
    for file in &files {
        let first = file.original.lines().map(|line| Credited { author: "origin", line }).collect();
        for Credited { author, line } in file.history.iter().try_fold(first, replay)? {
            *credit.entry(author).or_insert(0) += 1;
            checksum = line.bytes().fold(checksum, |sum, c| sum.wrapping_mul(31).wrapping_add(c.into()));
        }
        patch_bytes += file.history.iter().map(|commit| commit.patch.len()).sum::<usize>();
    }
    println!("{conflicts} conflicts, {patch_bytes} bytes of patches, checksum {checksum}");
    for (author, total) in credit {
        println!("{author}: {total} lines");
    }
    Ok(())
}

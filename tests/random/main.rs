//! Random programs, whose output under lamc must be what an independent evaluator says.

mod campaign;
#[path = "../common/mod.rs"]
mod common;
mod forced_units;
mod harness;
mod program;
mod shrink;

use campaign::Campaign;
use program::evaluate::evaluate;
use program::generate;

#[test]
fn a_few_dozen_programs_agree_with_the_evaluator() {
    Campaign::plain(0..24).run();
}

#[test]
#[ignore = "needs gcc and clang"]
fn many_programs_agree_with_the_evaluator() {
    Campaign::from_environment().run();
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user"]
fn a_sample_agrees_on_aarch64() {
    let mut campaign = Campaign::plain(2000..2080);
    for build in &mut campaign.builds {
        (build.compiler, build.emulator) = ("aarch64-linux-gnu-gcc".into(), Some("qemu-aarch64".into()));
    }
    campaign.run();
}

#[test]
#[ignore = "needs time to build a second runtime"]
fn programs_agree_when_they_run_as_tasks_under_frequent_collections() {
    let mut campaign = Campaign::plain(3000..3080);
    for build in &mut campaign.builds {
        (build.in_tasks, build.stress) = (true, true);
    }
    campaign.run();
}

#[test]
fn a_seed_always_gives_the_same_program() {
    assert_eq!(generate(7).to_string(), generate(7).to_string());
    assert_ne!(generate(7).to_string(), generate(8).to_string());
}

#[test]
fn programs_reach_across_the_language() {
    let sources: String = (0..150).map(|seed| generate(seed).to_string()).collect();
    let features = "opt_struct,class ,override ,super.,exception ,finally, with ,raise ,break loop,continue,do {,\
        while (let ,if (let , else {, as ,'a,f32,u64,i8,>array,..<, |> ,<<=,++,] = [,.high,compare(,List::filter,${,\
        churn(),const ,Vec::,Map::,Set::,Deque::,Heap::,Buffer::,Tree::,extern ,check_space(),Gc::finalize(, - base,\
        record ,trait ,>printable,>keyed,>additive,>multiplicative,>indexable,>assignable,>iterable,finish(,>counted,\
        Seq::flat_map,Seq::zip,>result,never ,case exception ,_ = ,`,(return,(continue,(break,[try ,.2}";
    for feature in features.split(',') {
        assert!(sources.contains(feature), "no program has `{feature}`");
    }
}

#[test]
fn space_checks_meet_both_live_and_dead_ballast() {
    let outcomes = (0..60).map(|seed| evaluate(&generate(seed)).unwrap());
    let live: Vec<_> = outcomes.map(|outcome| outcome.live_at_checks).filter(|checks| !checks.is_empty()).collect();
    assert!(live.iter().flatten().any(|&bytes| bytes > program::print::HEAP_ALLOWANCE), "{live:?}");
    // A scenario's last check comes after all of its ballast has died, unless a closure has captured its scope.
    let ends_empty = live.iter().filter(|checks| checks.last() == Some(&0)).count();
    assert!(ends_empty * 4 > live.len() * 3, "{live:?}");
}

#[test]
fn shrinking_keeps_the_fault_and_little_else() {
    let prints_a_list = |program: &_| evaluate(program).is_ok_and(|outcome| outcome.output.contains(&b'#'));
    let large = (0..).map(generate).find(prints_a_list).unwrap();
    let small = shrink::shrink(large.clone(), prints_a_list);
    assert!(prints_a_list(&small));
    assert!(small.to_string().len() * 4 < large.to_string().len(), "{small}");
}

#[test]
fn a_command_that_hangs_is_killed_with_its_children() {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "sleep 1000 & wait"]);
    let report = common::run_within(std::time::Duration::from_millis(50), &mut command, b"").unwrap_err();
    assert!(report.starts_with("still running after 50ms") && report.contains("sleep 1000"), "{report}");
}

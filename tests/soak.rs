//! Many more threads than cores, all allocating and sharing. `LAM_SOAK_SECONDS` makes it longer.

mod common;

use common::{Folder, TIME_LIMIT, run_within};
use std::time::Duration;

fn soak(flags: &[&str]) {
    let seconds = std::env::var("LAM_SOAK_SECONDS").map_or(2, |text| text.parse().expect("a whole number"));
    let folder = Folder::with(&[("main.lam", include_str!("soak/main.lam"))]);
    folder.lamc(&[&["build", "main.lam"], flags].concat()).success();
    let limit = TIME_LIMIT + Duration::from_secs(seconds);
    let outcome = run_within(limit, folder.command("./main").arg(seconds.to_string()), b"").unwrap();
    assert_eq!(outcome.success(), "0 parcels lost, 0 handles not finalized\n");
}

#[test]
fn nothing_is_lost() {
    soak(&[]);
}

#[test]
#[ignore = "needs time to build a second runtime"]
fn nothing_is_lost_under_frequent_collections() {
    soak(&["--gc-stress"]);
}

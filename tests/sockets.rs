//! Sockets, signals and children, as seen from outside the program. Every socket is a test's own, on loopback.

mod common;

use common::{Folder, STRICT, TIME_LIMIT, repository, run, spawn_watched};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

/// A folder that holds the source, built, as `program`.
fn built(source: &str) -> Folder {
    let folder = Folder::with(&[]);
    let mut build = folder.lamc_command(&["build", "-O0", "-o", "program"]);
    let outcome = run(build.arg(repository(source)).env("CFLAGS", STRICT));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    folder
}

fn next_line(reader: &mut impl BufRead) -> String {
    let mut line = String::new();
    reader.read_line(&mut line).unwrap();
    line
}

#[test]
fn the_example_serves_clients_until_it_is_told_to_stop() {
    let folder = built("examples/store_server.lam");
    for signal in [Signal::INT, Signal::TERM] {
        let (mut server, _watchdog) = spawn_watched(TIME_LIMIT, folder.command("./program").stdout(Stdio::piped()));
        let mut log = BufReader::new(server.stdout.take().unwrap());
        // The line arrives only if waiting flushes it.
        let announcement = next_line(&mut log);
        let address = announcement.trim().strip_prefix("listening on ").unwrap();
        let mut clients = [(); 2].map(|()| BufReader::new(TcpStream::connect(address).unwrap()));
        for (client, request, answer) in
            [(0, "get a\n", "absent\n"), (1, "set a 1\r\n", "stored\n"), (0, "get a\n", "1\n")]
        {
            clients[client].get_mut().write_all(request.as_bytes()).unwrap();
            assert_eq!(next_line(&mut clients[client]), answer);
        }

        kill_process(Pid::from_child(&server), signal).unwrap();
        for mut client in clients {
            let mut rest = String::new();
            client.read_to_string(&mut rest).unwrap();
            assert_eq!(rest, "goodbye\n");
        }
        assert_eq!((next_line(&mut log).as_str(), server.wait().unwrap().code()), ("stopped\n", Some(0)));
    }
    run(folder.command("./program").arg("65536")).failure(2, &["usage"]);
}

#[test]
fn slow_resolvers_and_silent_addresses_are_coped_with() {
    let folder = Folder::with(&[]);
    let mut test = folder.lamc_command(&["test", "-O0"]);
    let report = run(test.args(["mocked.lam", "mocks.c"].map(|name| repository("tests/sockets").join(name)))).success();
    assert!(report.ends_with("6 passed, 0 failed\n"), "{report}");
}

#[test]
fn the_limits_and_settings_of_the_process_are_coped_with() {
    let folder = built("tests/sockets/limited.lam");
    let under = |setting: &str, job: &str| {
        run(folder.command("bash").arg("-c").arg(format!("{setting}; exec ./program {job}")))
    };
    assert_eq!(under("ulimit -Sn 20", "sockets").success(), "done\n");
    assert_eq!(under("ulimit -Sn 20", "files").success(), "done\n");
    assert_eq!(under("ulimit -Sn 8", "children").success(), "3\n4\n5\ndone\n");
    assert!(under("ulimit -n 20", "sockets").success().ends_with(": Too many open files\n"));
    assert_eq!(under("trap '' CHLD", "children").success(), "3\n4\n5\ndone\n");
    assert_eq!(under(":", "released").status, None);

    folder.write("kept/file", "old");
    assert_eq!(under("ulimit -f 1", "replace").success(), "kept/file: File too large\n");
    assert_eq!((folder.read("kept/file").as_str(), folder.path("kept").read_dir().unwrap().count()), ("old", 1));
}

#[test]
#[ignore = "needs the IPv6 loopback address"]
fn ipv6_works() {
    let source = r#"void main() {
        let l = Net::listen("::1", 0);
        Net::write_line(Net::connect("::1", Net::port(l)), "six");
        let c = Net::accept(l);
        println([Net::read_line(c), Net::peer_address(c).host, show(Net::local_address(c)) == "[::1]:${Net::port(l)}"]);
    }"#;
    let output = Folder::with(&[("six.lam", source)]).lamc(&["run", "-O0", "six.lam"]).success();
    assert_eq!(output, "[Some[\"six\"], \"::1\", true]\n");
}

#[test]
#[ignore = "needs limits that allow 10,000 descriptors and threads"]
fn ten_thousand_idle_connections_are_all_served() {
    let folder = built("benches/tasks/echo.lam");
    run(folder.command("cc").arg(repository("benches/tasks/echo_client.c")).args(["-o", "client"])).success();
    let figures = run(folder.command("./client").args(["./program", "10000", "10000"])).success();
    let kib: u64 = figures.split_whitespace().last().unwrap().parse().unwrap();
    assert!(kib < 10_000 * 64, "{kib} KiB");
}

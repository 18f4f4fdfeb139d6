//! The SVG chart of Lam's speed over the faster of OCaml and Go on each program. The scale is logarithmic and bars
//! start at 1, so that a loss shows as large as the same gain.

use crate::Result;
use crate::cases::Suite;
use crate::run_time::Row;
use crate::table::geometric_mean;
use crate::toolchain::Language;

const WIDTH: f64 = 760.0;
const LABEL_END: f64 = 200.0;
const PLOT_LEFT: f64 = 220.0;
const PLOT_RIGHT: f64 = 710.0;
const PLOT_TOP: f64 = 84.0;
const ROW_HEIGHT: f64 = 16.0;
const BAR_HEIGHT: f64 = 11.0;

struct Bar {
    label: String,
    speed: f64,
    /// The faster peer. The mean of a suite has none.
    peer: Option<Language>,
}

pub fn draw(suites: &[(Suite, Vec<Row>)]) -> Result<String> {
    let groups: Vec<Vec<Bar>> = suites.iter().filter_map(|(suite, rows)| bars(*suite, rows)).collect();
    if groups.is_empty() {
        return Err("the chart needs some whole programs to be timed beside both OCaml and Go".into());
    }
    let doublings = || groups.iter().flatten().map(|bar| bar.speed.log2());
    let (least, most) = (doublings().fold(0.0, f64::min).floor(), doublings().fold(1.0, f64::max).ceil());
    let x = |speed: f64| PLOT_LEFT + (speed.log2() - least) / (most - least) * (PLOT_RIGHT - PLOT_LEFT);
    // An empty row follows each group.
    let height = PLOT_TOP + groups.iter().map(|group| group.len() + 1).sum::<usize>() as f64 * ROW_HEIGHT;

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n"
    );
    svg += &rectangle(0.0, 0.0, WIDTH, height, "#fff");
    svg += &heading();
    for doubling in least as i32..=most as i32 {
        let speed = 2f64.powi(doubling);
        let colour = if doubling == 0 { "#222" } else { "#ddd" };
        svg += &rectangle(x(speed), PLOT_TOP - 6.0, 1.0, height - PLOT_TOP - 6.0, colour);
        svg += &text(x(speed), PLOT_TOP - 12.0, "text-anchor='middle'", &format!("{speed}×"));
    }
    let mut top = PLOT_TOP;
    for group in &groups {
        for Bar { label, speed, peer } in group {
            let weight = if peer.is_none() { " font-weight='bold'" } else { "" };
            svg += &text(LABEL_END, top + 10.0, &format!("text-anchor='end'{weight}"), label);
            svg += &rectangle(x(speed.min(1.0)), top, (x(*speed) - x(1.0)).abs(), BAR_HEIGHT, colour(*peer));
            svg +=
                &text(x(speed.max(1.0)) + 4.0, top + 9.0, &format!("font-size='10'{weight}"), &format!("{speed:.2}"));
            top += ROW_HEIGHT;
        }
        top += ROW_HEIGHT;
    }
    Ok(svg + "</svg>\n")
}

/// The suite's mean, and then its programs from the best to the worst.
fn bars(suite: Suite, rows: &[Row]) -> Option<Vec<Bar>> {
    let bar = |row: &Row| {
        Some(Bar { label: row.case.name.clone(), speed: row.speed_over_faster_peer()?, peer: row.faster_peer() })
    };
    let mut bars: Vec<Bar> = rows.iter().filter_map(bar).collect();
    bars.sort_by(|a, b| b.speed.total_cmp(&a.speed));
    let mean = geometric_mean(bars.iter().map(|bar| bar.speed))?;
    bars.insert(0, Bar { label: format!("{}: mean", suite.name()), speed: mean, peer: None });
    Some(bars)
}

fn heading() -> String {
    let title = "How many times as fast Lam is as the faster of OCaml and Go";
    let mut svg = text(16.0, 24.0, "font-size='15' font-weight='bold'", title);
    for (index, peer) in Language::YARDSTICKS.map(Some).into_iter().chain([None]).enumerate() {
        let left = 16.0 + index as f64 * 170.0;
        let meaning = peer.map_or("geometric mean".into(), |peer| format!("{} is the faster peer", peer.name()));
        svg += &rectangle(left, 36.0, BAR_HEIGHT, BAR_HEIGHT, colour(peer));
        svg += &text(left + 16.0, 46.0, "", &meaning);
    }
    svg
}

fn colour(peer: Option<Language>) -> &'static str {
    match peer {
        Some(Language::OCaml) => "#d9730d",
        Some(_) => "#1f7fb5",
        None => "#555",
    }
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{height}' fill='{colour}'/>\n")
}

fn text(x: f64, y: f64, style: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y}' {style}>{content}</text>\n")
}

//! The SVG chart of Lam's speed over OCaml and Go. The scale is logarithmic and bars start at 1, so that a loss shows
//! as large as the same gain.

use crate::run_time::Row;
use crate::table::geometric_mean;
use crate::toolchain::Language;

const PEERS: [(Language, &str); 2] = [(Language::OCaml, "#d9730d"), (Language::Go, "#1f7fb5")];
const WIDTH: f64 = 760.0;
const LABEL_END: f64 = 150.0;
const PLOT_LEFT: f64 = 190.0;
const PLOT_RIGHT: f64 = 710.0;
const PLOT_TOP: f64 = 64.0;
const ROW_HEIGHT: f64 = 28.0;
const BAR_HEIGHT: f64 = 11.0;

pub fn draw(rows: &[Row]) -> String {
    let mut groups: Vec<(&str, [Option<f64>; 2])> =
        rows.iter().map(|row| (row.case.name.as_str(), PEERS.map(|(peer, _)| row.speed_over(peer)))).collect();
    groups.sort_by(|(_, a), (_, b)| b[0].unwrap_or(0.0).total_cmp(&a[0].unwrap_or(0.0)));
    let means = PEERS.map(|(peer, _)| geometric_mean(rows.iter().filter_map(|row| row.speed_over(peer))));
    groups.insert(0, ("geometric mean", means));

    let doublings = || groups.iter().flat_map(|(_, speeds)| speeds).flatten().map(|speed| speed.log2());
    let (least, most) = (doublings().fold(0.0, f64::min).floor(), doublings().fold(1.0, f64::max).ceil());
    let x = |speed: f64| PLOT_LEFT + (speed.log2() - least) / (most - least) * (PLOT_RIGHT - PLOT_LEFT);
    let bottom = PLOT_TOP + groups.len() as f64 * ROW_HEIGHT;
    let height = bottom + 12.0;

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12' fill='#222'>\n"
    );
    svg += &rectangle(0.0, 0.0, WIDTH, height, "#fff");
    svg += &text(16.0, 24.0, "font-size='15' font-weight='bold'", "How many times as fast Lam is");
    for (index, (peer, colour)) in PEERS.into_iter().enumerate() {
        let left = PLOT_RIGHT - 170.0 + index as f64 * 110.0;
        svg += &rectangle(left, 14.0, BAR_HEIGHT, BAR_HEIGHT, colour);
        svg += &text(left + 16.0, 24.0, "", &format!("as {}", peer.name()));
    }
    for doubling in least as i32..=most as i32 {
        let speed = 2f64.powi(doubling);
        svg += &rectangle(
            x(speed),
            PLOT_TOP - 6.0,
            1.0,
            bottom - PLOT_TOP + 6.0,
            if doubling == 0 { "#222" } else { "#ddd" },
        );
        svg += &text(x(speed), PLOT_TOP - 12.0, "text-anchor='middle'", &format!("{speed}×"));
    }
    for (index, (name, speeds)) in groups.iter().enumerate() {
        let top = PLOT_TOP + index as f64 * ROW_HEIGHT;
        let style = if index == 0 { "text-anchor='end' font-weight='bold'" } else { "text-anchor='end'" };
        svg += &text(LABEL_END, top + 15.0, style, name);
        for (place, (speed, (_, colour))) in speeds.iter().zip(PEERS).enumerate() {
            let Some(speed) = *speed else { continue };
            let top = top + place as f64 * BAR_HEIGHT;
            svg += &rectangle(x(speed.min(1.0)), top, (x(speed) - x(1.0)).abs(), BAR_HEIGHT - 1.0, colour);
            svg += &text(x(speed.max(1.0)) + 4.0, top + 9.0, "font-size='10'", &format!("{speed:.2}"));
        }
    }
    svg + "</svg>\n"
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{height}' fill='{colour}'/>\n")
}

fn text(x: f64, y: f64, style: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y}' {style}>{content}</text>\n")
}

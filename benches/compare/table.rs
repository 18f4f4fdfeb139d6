//! Markdown tables, and the way that figures are written in them.

/// Prints a table whose first column is a label and whose others are figures. A column with no figures is left out.
pub fn print(title: &str, headings: &[impl AsRef<str>], rows: &[Vec<String>]) {
    if rows.is_empty() {
        return;
    }
    let mut lines = vec![String::from("|"); rows.len() + 2];
    for (column, heading) in headings.iter().enumerate() {
        let cells: Vec<&str> = rows.iter().map(|row| row.get(column).map_or("", String::as_str)).collect();
        if cells.iter().all(|cell| cell.is_empty()) {
            continue;
        }
        let heading = heading.as_ref();
        let width = cells.iter().map(|cell| cell.len()).fold(heading.len().max(3), usize::max);
        let rule = if column == 0 { "-".repeat(width) } else { "-".repeat(width - 1) + ":" };
        for (line, cell) in lines.iter_mut().zip([heading, &rule].into_iter().chain(cells)) {
            *line += &if column == 0 { format!(" {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        }
    }
    println!("### {title}\n\n{}\n", lines.join("\n"));
}

pub fn time(seconds: f64) -> String {
    match seconds * 1000.0 {
        milliseconds if milliseconds < 10.0 => format!("{milliseconds:.2} ms"),
        milliseconds if milliseconds < 1000.0 => format!("{milliseconds:.0} ms"),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn size(bytes: f64) -> String {
    if bytes < 1e6 { format!("{:.0} kB", bytes / 1e3) } else { format!("{:.1} MB", bytes / 1e6) }
}

pub fn ratio(value: f64) -> String {
    format!("{value:.2}")
}

/// A figure that may be absent.
pub fn optional(value: Option<f64>, write: fn(f64) -> String) -> String {
    value.map(write).unwrap_or_default()
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

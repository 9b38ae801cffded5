//! Markdown tables on standard output, and SVG plots in a directory.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Context;
use lattice_core::Backend;
use plotters::prelude::*;

pub(super) struct Report {
    directory: PathBuf,
    full: bool,
}

/// Named series of points, drawn on logarithmic axes.
pub(super) struct Plot<'a> {
    pub(super) title: &'a str,
    pub(super) x_label: &'a str,
    pub(super) y_label: &'a str,
    pub(super) series: Vec<(String, Vec<(f64, f64)>)>,
}

impl Report {
    pub(super) fn begin(directory: PathBuf, full: bool) -> anyhow::Result<Self> {
        fs::create_dir_all(&directory).with_context(|| directory.display().to_string())?;
        println!("Our hardware: {}, {} back end.", cpu_name(), Backend::active());
        Ok(Self { directory, full })
    }

    /// Whether the largest sizes are wanted.
    pub(super) fn full(&self) -> bool {
        self.full
    }

    /// Where scratch files may go.
    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Prints a table under its title, and then the note that gives its method.
    pub(super) fn table(&self, title: &str, head: &[&str], rows: &[Vec<String>], note: &str) {
        let head: Vec<String> = head.iter().map(|&cell| cell.to_owned()).collect();
        let width = |column: usize| {
            rows.iter().chain([&head]).map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let rule: Vec<String> = (0..head.len()).map(|column| "-".repeat(width(column))).collect();
        println!("\n## {title}\n");
        for row in [&head, &rule].into_iter().chain(rows) {
            let cells: Vec<String> =
                row.iter().enumerate().map(|(i, cell)| format!("{cell:<0$}", width(i))).collect();
            println!("| {} |", cells.join(" | "));
        }
        println!("\n{note}");
    }

    /// Draws `NAME.svg` as lines. Points that a logarithmic axis cannot show are left out.
    pub(super) fn plot(&self, name: &str, mut plot: Plot<'_>) -> anyhow::Result<()> {
        for (_, points) in &mut plot.series {
            points.retain(|&(x, y)| x > 0.0 && y > 0.0);
        }
        let points = || plot.series.iter().flat_map(|(_, points)| points);
        let x_range = span(points().map(|point| point.0));
        let y_range = below_legend(span(points().map(|point| point.1)), plot.series.len());

        let path = self.directory.join(name).with_extension("svg");
        let canvas = SVGBackend::new(&path, (860, 540)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&canvas)
            .caption(plot.title, ("sans-serif", 22))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(88)
            .build_cartesian_2d(x_range.log_scale(), y_range.log_scale())?;
        chart
            .configure_mesh()
            .x_desc(plot.x_label)
            .y_desc(plot.y_label)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style(("sans-serif", 15))
            .draw()?;
        for (index, (label, points)) in plot.series.iter().enumerate() {
            let style = COLOURS[index % COLOURS.len()].filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(points.iter().copied(), style).point_size(4))?
                .label(label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 15))
            .background_style(WHITE.mix(0.85))
            .border_style(BLACK)
            .draw()?;
        canvas.present().with_context(|| path.display().to_string())?;
        println!("\nPlot: {}", path.display());
        Ok(())
    }
}

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

fn span(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let least = values.clone().reduce(f64::min).unwrap_or(1.0);
    let greatest = values.reduce(f64::max).unwrap_or(1.0);
    least / 1.5..greatest * 1.5
}

/// Raises the top of a logarithmic axis, so that a legend of this many lines hides no point.
fn below_legend(range: Range<f64>, lines: usize) -> Range<f64> {
    let share = (0.04 + 0.045 * lines as f64).min(0.6);
    range.start..range.end * (range.end / range.start).powf(share / (1.0 - share))
}

fn tick(value: &f64) -> String {
    if (1e-3..1e6).contains(value) { format!("{}", *value as f32) } else { format!("{value:.0e}") }
}

fn cpu_name() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    match (field("model name"), field("cpu family"), field("model")) {
        (Some(name), Some(family), Some(model)) => {
            format!("{name} (family {family}, model {model})")
        }
        _ => std::env::consts::ARCH.to_owned(),
    }
}

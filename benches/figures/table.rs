//! Rows as a Markdown table.

use itertools::Itertools;

use crate::statistic::{Better, Statistic};

pub struct Column<Row> {
    pub title: &'static str,
    decimals: usize,
    value: fn(&Row) -> f64,
    /// `None` for an amount: it has a unit, so its mean would say nothing.
    better: Option<Better>,
}

impl<Row> Column<Row> {
    pub const fn amount(title: &'static str, decimals: usize, value: fn(&Row) -> f64) -> Self {
        Self { title, decimals, value, better: None }
    }

    /// A cost over the baseline's.
    pub const fn ratio(title: &'static str, decimals: usize, value: fn(&Row) -> f64) -> Self {
        Self { title, decimals, value, better: Some(Better::Less) }
    }

    /// The baseline's cost over another.
    pub const fn speedup(title: &'static str, decimals: usize, value: fn(&Row) -> f64) -> Self {
        Self { title, decimals, value, better: Some(Better::More) }
    }

    /// `None` if any program failed, since a statistic of the others would not compare.
    pub fn summary(&self, statistic: Statistic, rows: &[(&str, Option<&Row>)]) -> Option<f64> {
        let values: Vec<_> = rows.iter().map(|(_, row)| row.map(self.value)).collect::<Option<_>>()?;
        statistic.of(values, self.better?)
    }

    fn cell(&self, value: f64) -> String {
        format!("{value:.*}", self.decimals)
    }
}

/// A row of `None` is a program that failed.
pub fn markdown<Row>(columns: &[Column<Row>], rows: &[(&str, Option<&Row>)]) -> String {
    let line = |label: &str, cell: &dyn Fn(&Column<Row>) -> String| {
        format!("| {label} | {} |\n", columns.iter().map(cell).join(" | "))
    };
    let mut table = line("Program", &|it| it.title.to_owned()) + &line("---", &|_| "---:".to_owned());
    for (name, row) in rows {
        table += &line(&format!("`{name}`"), &|it| {
            row.map_or("failed".to_owned(), |row| it.cell((it.value)(row)))
        });
    }
    let has_ratios = columns.iter().any(|column| column.better.is_some());
    if has_ratios && rows.len() > 1 && rows.iter().all(|(_, row)| row.is_some()) {
        for statistic in Statistic::ALL {
            table += &line(statistic.title(), &|column| {
                column.summary(statistic, rows).map(|value| column.cell(value)).unwrap_or_default()
            });
        }
    }
    table
}

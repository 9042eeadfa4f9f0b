//! Rows as a Markdown table.

use itertools::Itertools;

pub struct Column<Row> {
    pub title: &'static str,
    value: fn(&Row) -> f64,
    kind: Kind,
}

enum Kind {
    /// Has a unit, so its mean would say nothing.
    Amount {
        decimals: usize,
    },
    Ratio {
        decimals: usize,
    },
}

impl<Row> Column<Row> {
    pub const fn amount(title: &'static str, decimals: usize, value: fn(&Row) -> f64) -> Self {
        Self { title, value, kind: Kind::Amount { decimals } }
    }

    pub const fn ratio(title: &'static str, decimals: usize, value: fn(&Row) -> f64) -> Self {
        Self { title, value, kind: Kind::Ratio { decimals } }
    }

    /// `None` if any program failed, since a mean of the others would not compare.
    pub fn mean(&self, rows: &[(&str, Option<&Row>)]) -> Option<f64> {
        let values: Vec<_> = rows.iter().map(|(_, row)| row.map(self.value)).collect::<Option<_>>()?;
        matches!(self.kind, Kind::Ratio { .. }).then(|| geometric_mean(values.into_iter()))
    }

    fn cell(&self, value: f64) -> String {
        let (Kind::Amount { decimals } | Kind::Ratio { decimals }) = self.kind;
        format!("{value:.decimals$}")
    }
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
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
    if rows.len() > 1 && rows.iter().all(|(_, row)| row.is_some()) {
        table += &line("Geometric mean", &|it| it.mean(rows).map(|mean| it.cell(mean)).unwrap_or_default());
    }
    table
}

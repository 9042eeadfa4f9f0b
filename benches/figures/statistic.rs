//! Sums up the ratios of a suite in one number.

#[derive(Debug, Clone, Copy)]
pub enum Statistic {
    GeometricMean,
    Median,
    WorstCase,
}

/// Which way a ratio improves.
#[derive(Debug, Clone, Copy)]
pub enum Better {
    More,
    Less,
}

impl Statistic {
    /// They are shown together, since a few large gains can carry a mean.
    pub const ALL: [Self; 3] = [Self::GeometricMean, Self::Median, Self::WorstCase];

    pub fn title(self) -> &'static str {
        match self {
            Self::GeometricMean => "Geometric mean",
            Self::Median => "Median",
            Self::WorstCase => "Worst case",
        }
    }

    /// `None` if there are no ratios.
    pub fn of(self, mut ratios: Vec<f64>, better: Better) -> Option<f64> {
        ratios.sort_by(f64::total_cmp);
        let (&least, &greatest, count) = (ratios.first()?, ratios.last()?, ratios.len());
        Some(match (self, better) {
            (Self::GeometricMean, _) => (ratios.into_iter().map(f64::ln).sum::<f64>() / count as f64).exp(),
            (Self::Median, _) => ratios[(count - 1) / 2].midpoint(ratios[count / 2]),
            (Self::WorstCase, Better::More) => least,
            (Self::WorstCase, Better::Less) => greatest,
        })
    }
}

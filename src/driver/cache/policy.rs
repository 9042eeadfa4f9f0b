//! When to prune and how far, in the syntax of lld's `--thinlto-cache-policy`.

use std::num::NonZeroU64;
use std::str::FromStr;
use std::time::Duration;

/// `None` is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Policy {
    pub(super) interval: Duration,
    pub(super) expiry: Option<Duration>,
    pub(super) max_percent: Option<NonZeroU64>,
    pub(super) max_bytes: Option<NonZeroU64>,
    pub(super) max_entries: Option<NonZeroU64>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PolicyError {
    #[error(
        "there is no key `{0}`; the keys are prune_interval, prune_after, cache_size, cache_size_bytes \
         and cache_size_files"
    )]
    UnknownKey(String),
    #[error("`{key}` takes {expected}, not `{value}`")]
    BadValue { key: String, value: String, expected: &'static str },
    #[error("`{key}={value}` is too large")]
    TooLarge { key: String, value: String },
}

/// How a value is written.
struct Quantity {
    /// Each suffix, and what it multiplies by.
    units: &'static [(&'static str, u64)],
    most: u64,
    expected: &'static str,
}

const SECONDS: Quantity = Quantity {
    units: &[("s", 1), ("m", 60), ("h", 3600)],
    most: u64::MAX,
    expected: "a whole number with `s`, `m` or `h`",
};
const PERCENT: Quantity = Quantity { units: &[("%", 1)], most: 100, expected: "`0%` to `100%`" };
const BYTES: Quantity = Quantity {
    units: &[
        ("", 1),
        ("k", 1 << 10),
        ("K", 1 << 10),
        ("m", 1 << 20),
        ("M", 1 << 20),
        ("g", 1 << 30),
        ("G", 1 << 30),
    ],
    most: u64::MAX,
    expected: "a whole number, alone or with `k`, `m` or `g`",
};
const COUNT: Quantity = Quantity { units: &[("", 1)], most: u64::MAX, expected: "a whole number" };

impl Quantity {
    fn parse(&self, key: &str, value: &str) -> Result<u64, PolicyError> {
        let suffix = value.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let digits = &value[..value.len() - suffix.len()];
        let (key, value) = (key.to_owned(), value.to_owned());
        let Some((_, factor)) = self.units.iter().find(|(unit, _)| *unit == suffix && !digits.is_empty())
        else {
            return Err(PolicyError::BadValue { key, value, expected: self.expected });
        };
        match digits.parse::<u64>().ok().and_then(|number| number.checked_mul(*factor)) {
            Some(number) if number <= self.most => Ok(number),
            Some(_) => Err(PolicyError::BadValue { key, value, expected: self.expected }),
            None => Err(PolicyError::TooLarge { key, value }),
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            interval: Duration::from_mins(20),
            expiry: Some(Duration::from_hours(168)),
            max_percent: NonZeroU64::new(75),
            max_bytes: None,
            max_entries: NonZeroU64::new(1_000_000),
        }
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let mut policy = Self::default();
        for setting in text.split_terminator(':') {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            let time = || SECONDS.parse(key, value).map(Duration::from_secs);
            let limit = |quantity: Quantity| quantity.parse(key, value).map(NonZeroU64::new);
            match key {
                "prune_interval" => policy.interval = time()?,
                "prune_after" => policy.expiry = Some(time()?).filter(|time| !time.is_zero()),
                "cache_size" => policy.max_percent = limit(PERCENT)?,
                "cache_size_bytes" => policy.max_bytes = limit(BYTES)?,
                "cache_size_files" => policy.max_entries = limit(COUNT)?,
                _ => return Err(PolicyError::UnknownKey(key.to_owned())),
            }
        }
        Ok(policy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(text: &str) -> Policy {
        text.parse().unwrap()
    }

    #[test]
    fn the_defaults_are_those_of_lld() {
        let spelled =
            "prune_interval=20m:prune_after=168h:cache_size=75%:cache_size_bytes=0:cache_size_files=1000000";
        assert_eq!([policy(spelled), policy("")], [Policy::default(); 2]);
    }

    #[test]
    fn units_multiply() {
        for (first, second) in [
            ("prune_after=2h", "prune_after=120m"),
            ("prune_interval=3m", "prune_interval=180s"),
            ("cache_size_bytes=2k", "cache_size_bytes=2048"),
            ("cache_size_bytes=2m", "cache_size_bytes=2048K"),
            ("cache_size_bytes=2g", "cache_size_bytes=2048M"),
            ("cache_size_bytes=2G", "cache_size_bytes=2147483648"),
        ] {
            assert_eq!(policy(first), policy(second));
        }
    }

    #[test]
    fn the_last_value_of_a_key_wins_and_a_colon_may_end_the_list() {
        assert_eq!(policy("cache_size=1%:cache_size=2%:"), policy("cache_size=2%"));
    }
}

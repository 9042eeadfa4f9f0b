//! Chooses the entries that a policy gives up.

use std::io::{self, ErrorKind};
use std::num::NonZeroU64;
use std::time::{Duration, SystemTime};

use super::Policy;
use super::folder::{self, Folder, Item, Listing, Tally};

/// A draft is written in one go, so the writer of one this old is dead.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

impl Folder {
    pub(super) fn is_due(&self, policy: &Policy) -> bool {
        self.since_pruned().is_none_or(|time| time >= policy.interval)
    }

    /// Prunes whatever the interval, and says what went.
    pub fn prune(&self, policy: &Policy) -> io::Result<Tally> {
        if !self.path().try_exists()? {
            return Ok(Tally::default());
        }
        // First, so that the processes which end meanwhile do not scan too.
        match self.stamp() {
            // A full disk is no reason not to make room.
            Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {}
            other => other?,
        }
        let (Listing { mut entries, drafts }, now) = (self.list()?, SystemTime::now());
        entries.sort_unstable();
        let free_bytes = policy.max_percent.map_or(Ok(0), |_| fs4::available_space(self.path()))?;
        let surplus = &entries[..count_surplus(&entries, policy, now, free_bytes)];
        let abandoned = drafts.iter().filter(|draft| is_older(draft, ABANDONED_AFTER, now));
        folder::remove(surplus.iter().chain(abandoned))?;
        Ok(Tally::of(surplus))
    }
}

fn is_older(item: &Item, limit: Duration, now: SystemTime) -> bool {
    now.duration_since(item.used).is_ok_and(|age| age > limit)
}

/// How many entries must go. Needs the least recently used first, since each rule takes from the front.
fn count_surplus(entries: &[Item], policy: &Policy, now: SystemTime, free_bytes: u64) -> usize {
    let expired = entries.partition_point(|entry| policy.expiry.is_some_and(|it| is_older(entry, it, now)));
    let most = policy.max_entries.map_or(usize::MAX, |most| most.get().try_into().unwrap_or(usize::MAX));
    let mut surplus = expired.max(entries.len().saturating_sub(most));

    // What the rules above remove becomes free space, so it leaves this sum as it is.
    let room = u128::from(Tally::of(entries).bytes) + u128::from(free_bytes);
    let share = policy.max_percent.map(|percent| room * u128::from(percent.get()) / 100);
    let limits = share.into_iter().chain(policy.max_bytes.map(NonZeroU64::get).map(u128::from));
    let limit = limits.min().unwrap_or(u128::MAX);
    let mut bytes = Tally::of(&entries[surplus..]).bytes;
    while u128::from(bytes) > limit {
        bytes -= entries[surplus].bytes;
        surplus += 1;
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of ten entries with 100 bytes each, last used from ten hours to one hour ago.
    fn kept(policy: &str, free_bytes: u64) -> usize {
        let now = SystemTime::now();
        let entry = |hours| Item { used: now - Duration::from_hours(hours), path: "".into(), bytes: 100 };
        let entries: Vec<_> = (1..=10).rev().map(entry).collect();
        entries.len() - count_surplus(&entries, &policy.parse().unwrap(), now, free_bytes)
    }

    #[test]
    fn the_percentage_is_of_the_cache_and_the_free_space_together() {
        assert_eq!(kept("cache_size=50%", 1000), 10);
        assert_eq!(kept("cache_size=50%", 999), 9);
        assert_eq!(kept("cache_size=10%", 1000), 2);
        assert_eq!(kept("", 0), 7);
        assert_eq!(kept("cache_size=100%", 0), 10);
        assert_eq!(kept("cache_size=0%", 0), 10);
        assert_eq!(kept("cache_size=99%", u64::MAX), 10);
    }

    #[test]
    fn the_smaller_of_the_two_sizes_holds() {
        assert_eq!(kept("cache_size=50%:cache_size_bytes=300", 0), 3);
        assert_eq!(kept("cache_size=50%:cache_size_bytes=800", 0), 5);
    }

    #[test]
    fn what_an_earlier_rule_removes_counts_towards_the_later_ones() {
        assert_eq!(kept("prune_after=6h:cache_size_files=6:cache_size=60%", 0), 6);
        assert_eq!(kept("prune_after=6h:cache_size_files=5:cache_size_bytes=500", 0), 5);
        assert_eq!(kept("prune_after=2h:cache_size_files=5:cache_size_bytes=400", 0), 2);
    }
}

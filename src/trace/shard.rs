//! One part of a run that is split over several machines.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// One-based, as in Playwright.
    index: u16,
    count: u16,
}

/// The single shard of an unsharded run.
impl Default for Shard {
    fn default() -> Self {
        Shard { index: 1, count: 1 }
    }
}

impl Shard {
    pub fn is_whole(self) -> bool {
        self.count == 1
    }

    /// Returns whether this shard owns the list item at `position`. Assignment is round-robin.
    pub fn has_nth(self, position: usize) -> bool {
        position % usize::from(self.count) + 1 == usize::from(self.index)
    }

    /// Returns whether this shard owns `name`, by its hash. For items with no fixed order.
    pub fn has_name(self, name: &str) -> bool {
        let digest = Sha256::digest(name);
        self.has_nth(u16::from_be_bytes([digest[0], digest[1]]).into())
    }

    /// Returns the shards that `present` lacks to make complete runs.
    pub fn find_missing(present: &[Shard]) -> Vec<Shard> {
        let mut counts: Vec<_> = present.iter().map(|shard| shard.count).collect();
        counts.sort_unstable();
        counts.dedup();
        let all = counts
            .into_iter()
            .flat_map(|count| (1..=count).map(move |index| Shard { index, count }));
        all.filter(|shard| !present.contains(shard)).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        numbers
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected INDEX/COUNT, with INDEX from 1 to COUNT: 1/4 to 4/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_shards(texts: &[&str]) -> Vec<Shard> {
        texts.iter().map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn assigns_each_item_to_one_shard() {
        let all = parse_shards(&["1/3", "2/3", " 3 / 3"]);
        for number in 0..100 {
            assert_eq!(all.iter().filter(|shard| shard.has_nth(number)).count(), 1);
            assert_eq!(all.iter().filter(|shard| shard.has_name(&number.to_string())).count(), 1);
        }
        assert_eq!(Shard::find_missing(&all), []);
        assert_eq!(
            Shard::find_missing(&parse_shards(&["2/3", "2/3"])),
            parse_shards(&["1/3", "3/3"])
        );
    }

    #[test]
    fn rejects_invalid_shard() {
        for text in ["0/4", "5/4", "1/0", "1", "-1/2", "a/b", "1/2/3", "1/99999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}

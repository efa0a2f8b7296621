//! The orders that a column's values may rightly be in.

use std::cmp::Ordering;

use crate::{
    semantics::words,
    text::{amount::Amount, date::find_date_candidates, number_format::NumberFormat},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Money,
    Number,
    Date,
    Text,
}

/// One way to rank the values, with a rank to each.
pub struct Ranking(Vec<usize>);

impl Ranking {
    fn by<T: PartialOrd>(keys: &[T]) -> Self {
        Ranking(keys.iter().map(|key| keys.iter().filter(|other| *other < key).count()).collect())
    }

    pub fn of_text(values: &[String]) -> Self {
        Ranking::by(values)
    }

    fn compare(&self, a: usize, b: usize, direction: Direction) -> Ordering {
        let order = self.0[a].cmp(&self.0[b]);
        if direction == Direction::Up { order } else { order.reverse() }
    }

    /// How often a value comes before the one above it.
    pub fn breaks(&self, direction: Direction) -> usize {
        (1..self.0.len()).filter(|at| self.compare(*at, at - 1, direction).is_lt()).count()
    }

    pub fn distinct(&self) -> usize {
        self.0.iter().collect::<std::collections::HashSet<_>>().len()
    }

    /// More values come before this one than there are places above it. No further rows can mend that.
    pub fn is_too_early(&self, position: usize, direction: Direction) -> bool {
        (0..self.0.len()).filter(|it| self.compare(*it, position, direction).is_lt()).count()
            > position
    }
}

fn numbers(values: &[String]) -> Option<(Kind, Vec<Amount>)> {
    let format = NumberFormat::default().with_column(values.iter().map(String::as_str));
    let only = |value: &String| {
        let [amount] = <[_; 1]>::try_from(format.find_amounts(value)).ok()?;
        let rest = value.replacen(&value[amount.span.clone()], "", 1).to_lowercase();
        (rest.trim() == amount.unit || rest.trim_matches(['#', ' ']).is_empty()).then_some(amount)
    };
    let amounts: Vec<_> = values.iter().map(only).collect::<Option<_>>()?;
    let kind = if amounts.first()?.is_money() { Kind::Money } else { Kind::Number };
    let is_alike = amounts.iter().all(|it| it.unit == amounts[0].unit);
    is_alike.then_some((kind, amounts))
}

/// Day first and month first, as far as every value can be read so.
fn days(values: &[String]) -> Option<Vec<Ranking>> {
    let read: Vec<_> = values.iter().map(|it| find_date_candidates(it)).collect();
    let first: Vec<_> = read.iter().map(|it| it.first()).collect::<Option<_>>()?;
    let last: Vec<_> = read.iter().map(|it| it.last()).collect::<Option<_>>()?;
    Some(vec![Ranking::by(&first), Ranking::by(&last)])
}

/// What the values are, and each ranking that an app might mean.
pub fn rankings(values: &[String]) -> (Kind, Vec<Ranking>) {
    if let Some(rankings) = days(values) {
        return (Kind::Date, rankings);
    }
    if let Some((kind, amounts)) = numbers(values) {
        let numbers: Vec<_> = amounts.iter().map(|amount| amount.value).collect();
        // "1.200" is a thousand and more in half of the world, and "1.10" follows "1.9" as a version.
        let mut rankings = vec![Ranking::by(&numbers)];
        if kind == Kind::Number || numbers.iter().any(|it| (it * 100.0).fract().abs() > 1e-6) {
            rankings.push(Ranking::by(&values.iter().map(|it| natural(it)).collect::<Vec<_>>()));
        }
        let alternatives = amounts.iter().map(|amount| amount.alternative.unwrap_or(amount.value));
        rankings.push(Ranking::by(&alternatives.collect::<Vec<_>>()));
        return (kind, rankings);
    }
    let collations: [fn(&str) -> String; 7] = [
        |it| words::tokenize_text(it).join(" "),
        |it| words::tokenize_text(it).concat(),
        str::to_owned,
        str::to_lowercase,
        natural,
        // People, by their last name.
        |it| words::tokenize_text(it).into_iter().rev().collect::<Vec<_>>().join(" "),
        |it| {
            let tokens = words::tokenize_text(it);
            let has_article = tokens.first().is_some_and(|it| ["the", "a", "an"].contains(&&**it));
            tokens[usize::from(has_article)..].join(" ")
        },
    ];
    let rank =
        |key: fn(&str) -> String| Ranking::by(&values.iter().map(|it| key(it)).collect::<Vec<_>>());
    (Kind::Text, collations.map(rank).into())
}

/// Pads numbers, so that "item 9" comes before "item 10".
fn natural(text: &str) -> String {
    let text: Vec<_> = words::tokenize_text(text).join(" ").chars().collect();
    let runs = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[char]| {
        let width = if run[0].is_ascii_digit() { 20 } else { 0 };
        format!("{:0>width$}", String::from_iter(run))
    };
    runs.map(padded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rises(values: &str) -> (Kind, bool) {
        let (kind, rankings) = rankings(&values.split('|').map(String::from).collect::<Vec<_>>());
        (kind, rankings.iter().any(|it| it.breaks(Direction::Up) == 0))
    }

    #[test]
    fn any_fair_reading_of_a_column_counts_as_sorted() {
        for (values, kind) in [
            ("$59|$429|$1,200.50", Kind::Money),
            ("950 €|1.200 €|12.000 €", Kind::Money),
            ("1.2|1.9|1.10", Kind::Number),
            ("05/01/2024|03/02/2024|01/03/2024", Kind::Date),
            ("900 KB|item 9|Item 10", Kind::Text),
            ("Zoe|adam|émile", Kind::Text),
            ("Dracula|The Hobbit|Ivanhoe", Kind::Text),
        ] {
            assert_eq!(rises(values), (kind, true), "{values}");
        }
        assert_eq!(rises("129 EUR|429 EUR|59 EUR"), (Kind::Money, false));
        assert_eq!(rises("Apr 1, 2024|Feb 1, 2024|Jan 1, 2025"), (Kind::Date, false));
    }
}

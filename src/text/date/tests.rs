use jiff::{ToSpan, civil::date};

use super::*;

#[test]
fn parses_unambiguous_dates_without_a_locale() {
    for text in [
        "12/23/2016",
        "23/12/16",
        "23.12.2016",
        "2016-12-23T10:00",
        "Dec 23rd, 2016",
        "on 23 December 2016",
        "23. Dezember 2016",
        "23-Dec-2016",
    ] {
        assert_eq!(DateFormat::default().parse_date(text), Ok(date(2016, 12, 23)), "{text}");
    }
    for text in ["1.2.3", "31/31/2016", "12 items 2016", "112/23/2016"] {
        assert_eq!(DateFormat::default().parse_date(text), Err(DateError::Missing), "{text}");
    }
}

#[test]
fn resolves_field_order_from_locale_and_column() {
    let (month_first, day_first) = (date(2024, 1, 2), date(2024, 2, 1));
    let parse = |locale, column: &[&str]| {
        DateFormat::from_locale(locale).with_column(column.iter().copied()).parse_date("01/02/2024")
    };
    assert_eq!(parse("en", &[]), Err(DateError::Ambiguous { month_first, day_first }));
    assert_eq!(parse("en-US", &[]), Ok(month_first));
    assert_eq!(parse("en-GB", &[]), Ok(day_first));
    assert_eq!(parse("en-US", &["23/02/2024"]), Ok(day_first));
    assert!(parse("en-US", &["23/02/2024", "02/23/2024"]).is_err());
}

#[test]
fn parses_times_and_relative_times() {
    let now = date(2027, 1, 9).at(12, 0, 0, 0);
    for (text, expected) in [
        ("Jan. 8, 2027, 3:35 p.m.", date(2027, 1, 8).at(15, 35, 0, 0)),
        ("Jan. 8, 2027, 3 p.m.", date(2027, 1, 8).at(15, 0, 0, 0)),
        ("an hour ago", date(2027, 1, 9).at(11, 0, 0, 0)),
        ("Yesterday 09:30", date(2027, 1, 8).at(9, 30, 0, 0)),
    ] {
        assert_eq!(DateFormat::default().parse_timestamp(text, now), Ok(expected), "{text}");
    }
}

#[test]
fn round_trips_generated_dates_or_reports_ambiguity() {
    let mut random = fastrand::Rng::with_seed(15);
    let layouts = [
        ("en-US", "%m/%d/%Y"),
        ("fr", "%d/%m/%Y"),
        ("de", "%-d.%-m.%Y"),
        ("", "%b %-d, %Y"),
        ("", "%F"),
    ];
    for _ in 0..3000 {
        let expected = date(1990, 1, 1) + random.i32(0..20_000).days();
        let (locale, layout) = random.choice(layouts).unwrap();
        let text = format!("Due {} at noon", expected.strftime(layout));
        assert_eq!(DateFormat::from_locale(locale).parse_date(&text), Ok(expected), "{text}");
        match DateFormat::default().parse_date(&text) {
            Err(DateError::Ambiguous { month_first, day_first }) => {
                assert!([month_first, day_first].contains(&expected), "{text}");
            }
            actual => assert_eq!(actual, Ok(expected), "{text}"),
        }
    }
}

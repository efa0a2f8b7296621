use super::*;

#[test]
fn finds_signs_currencies_separators_and_magnitudes() {
    for (text, value, written) in [
        ("4K Monitor 144Hz 299 EUR", 299.0, "299 EUR"),
        ("from $1,299.50 a year", 1299.5, "$1,299.50"),
        ("Preis 1.299,50 €", 1299.5, "1.299,50 €"),
        ("1 299,5 kr", 1299.5, "1 299,5 kr"),
        ("Discount: -£5", -5.0, "-£5"),
        ("Discount: - $5.00", -5.0, "- $5.00"),
        ("Mug - $5.00", 5.0, "$5.00"),
        ("€-5", -5.0, "€-5"),
        ("Refund: ($20.00)", -20.0, "($20.00)"),
        ("$(20.00)", -20.0, "$(20.00)"),
        ("Express ($20.00)", 20.0, "$20.00"),
        ("Fee: CHF 1'250.00", 1250.0, "CHF 1'250.00"),
        ("Revenue: $1.2M", 1_200_000.0, "$1.2M"),
        ("1,5 Mio. €", 1_500_000.0, "1,5 Mio. €"),
        ("2 $5.00", 5.0, "$5.00"),
        ("\u{200f}-\u{200e}5\u{a0}\u{200f}₪", -5.0, "-\u{200e}5\u{a0}\u{200f}₪"),
        ("CA$100", 100.0, "CA$100"),
        ("$100 CAD", 100.0, "$100 CAD"),
        ("合計1,200円", 1200.0, "1,200円"),
    ] {
        let price = find_amounts(text).into_iter().find(Amount::is_money).expect(text);
        assert_eq!((price.checked_value(), &text[price.span]), (Ok(value), written), "{text}");
    }
}

#[test]
fn does_not_negate_counts_codes_or_ranges() {
    for text in ["Inbox (3)", "(3)", "A-12", "10-20", "10 €-20 €", "$10-$20"] {
        let amounts = find_amounts(text);
        assert!(!amounts.is_empty() && amounts.iter().all(|amount| amount.value > 0.0), "{text}");
    }
}

#[test]
fn distinguishes_dollar_currencies() {
    let is_in = |text, unit| find_amounts(text)[0].is_in(unit);
    assert!(is_in("CA$100", "CAD") && is_in("$100", "USD") && is_in("CA$100", "$"));
    assert!(!is_in("CA$100", "USD") && !is_in("$100 CAD", "USD") && !is_in("100 SEK", "NOK"));
}

#[test]
fn resolves_a_single_separator_from_locale_and_column() {
    let parse = |text, locale, column: &[&str]| {
        let format = NumberFormat::from_locale(locale).with_column(column.iter().copied());
        format.find_amounts(text)[0].checked_value().ok()
    };
    assert_eq!(parse("1.299 €", "de", &[]), Some(1299.0));
    assert_eq!(parse("1.299 €", "", &[]), Some(1299.0));
    assert_eq!(parse("1.299 €", "en", &[]), None);
    assert_eq!(parse("1.299 €", "en", &["950 €"]), Some(1299.0));
    assert_eq!(parse("1.299 €", "en", &["9,50 €"]), Some(1299.0));
    assert_eq!(parse("1.299 €", "de", &["1.35 €"]), Some(1.299));
    assert_eq!(parse("1.299 €", "en", &["$1.35"]), None);
    assert_eq!(parse("1.299 €", "de", &["1.35 €", "1,35 €"]), None);
    assert_eq!(parse("1,250 kg", "fr", &[]), Some(1.25));
    assert_eq!(parse("1,250 kg", "en", &[]), Some(1250.0));
    assert_eq!(parse("1.250 kg", "", &[]), None);
}

#[test]
fn round_trips_generated_prices_in_each_locale() {
    let mut random = fastrand::Rng::with_seed(15);
    let locales =
        [("en", ",", '.'), ("de", ".", ','), ("fr", "\u{202f}", ','), ("de-CH", "’", '.')];
    let layouts = ["-$#", "-# €", "CHF -#", "-#\u{a0}EUR", "-US$#"];
    for _ in 0..5000 {
        let (locale, group, decimal) = random.choice(locales).unwrap();
        let digit_count = random.u32(1..10);
        let (integer, cents) = (random.u64(1..10_u64.pow(digit_count)), random.u64(0..100));
        let digits = integer.to_string();
        let groups: Vec<_> = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(|chunk| str::from_utf8(chunk).unwrap())
            .collect();
        let (has_cents, is_negative) = (random.bool(), random.bool());
        let fraction = if has_cents { format!("{decimal}{cents:02}") } else { String::new() };
        let written = random
            .choice(layouts)
            .unwrap()
            .replace('-', if is_negative { "−" } else { "" })
            .replace('#', &(groups.join(group) + &fraction));
        let magnitude: f64 =
            format!("{integer}.{:02}", if has_cents { cents } else { 0 }).parse().unwrap();
        let text = format!("Total: {written} today");
        let amounts = NumberFormat::from_locale(locale).find_amounts(&text);
        let actual: Vec<_> = amounts
            .iter()
            .map(|amount| (amount.checked_value(), &text[amount.span.clone()]))
            .collect();
        let expected = if is_negative { -magnitude } else { magnitude };
        assert_eq!(actual, [(Ok(expected), &*written)], "{locale}: {text}");
    }
}

#[test]
fn returns_valid_spans_for_arbitrary_text() {
    let mut random = fastrand::Rng::with_seed(15);
    let alphabet: Vec<char> = "0123456789019 .,-−()$€円kMRsİ'’\u{a0}\n:%".chars().collect();
    for _ in 0..20_000 {
        let text: String =
            (0..random.usize(..14)).map(|_| *random.choice(&alphabet).unwrap()).collect();
        for amount in find_amounts(&text) {
            assert!(amount.value.is_finite() && text.get(amount.span).is_some(), "{text:?}");
        }
        assert!(parse_amount(&text).is_none_or(|(value, _)| value.is_finite()), "{text:?}");
    }
}

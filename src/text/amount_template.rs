//! Templates such as `Total: {amount} EUR`, which pin everything about an amount but its digits.
//! `readAmount` in `templates/support/content.ts` applies the same rules in specs.
//!
//! A template matches whole lines. `…` matches any text in a line, a space matches any white space,
//! and digits outside `{amount}` match any digits.

use std::ops::Range;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{amount::Amount, phrase::is_format_character};

const PLACEHOLDER: &str = "{amount}";
/// Matches an optional minus sign or accounting parenthesis, which negates the amount.
const SIGN: &str = "{sign}";
/// Longer text after an amount is replaced with `…`.
const MAX_SUFFIX_LENGTH: usize = 16;

/// How the digits of an amount are converted to its value.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NumberStyle {
    pub decimal_comma: bool,
    /// The factor that the magnitude suffix in the template stands for.
    pub scale: f64,
    /// Without this, `1.250` is not a number, as it may be grouped digits in another locale.
    pub has_three_decimals: bool,
}

/// Builds the template of `amount` in `text`. `label` is the range of the words that identify it.
pub fn build_template(
    text: &str,
    label: Option<Range<usize>>,
    amount: &Amount,
) -> (String, NumberStyle) {
    let find_line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |index| index + 1);
    let label = label.filter(|label| label.end <= amount.span.start);
    let start = label.as_ref().map_or(find_line_start(amount.span.start), |label| label.start);
    let has_lead = !text[find_line_start(start)..start].trim().is_empty();
    let rest = text[amount.span.end..].split('\n').next().unwrap_or_default();
    let suffix = match rest.split_whitespace().next() {
        Some(word) if rest.len() > MAX_SUFFIX_LENGTH && word.to_lowercase() == amount.unit => {
            format!(" {word}…")
        }
        Some(_) if rest.len() > MAX_SUFFIX_LENGTH => "…".into(),
        _ => rest.to_owned(),
    };
    let mut opening = text[amount.span.start..amount.digits.start].to_owned();
    let mut closing = text[amount.digits.end..amount.span.end].to_owned();
    if amount.value.is_sign_negative() {
        opening = opening.replacen(['-', '−', '–', '('], SIGN, 1);
        if closing.ends_with(')') || !opening.contains(SIGN) && closing.ends_with('-') {
            closing.pop();
            closing += SIGN;
        }
    }
    let template = format!(
        "{}{}{opening}{PLACEHOLDER}{closing}{suffix}",
        if has_lead { "…" } else { "" },
        &text[start..amount.span.start],
    );
    let decimal = if amount.decimal_comma { ',' } else { '.' };
    let fraction = text[amount.digits.clone()].split_once(decimal).map(|(_, fraction)| fraction);
    let style = NumberStyle {
        decimal_comma: amount.decimal_comma,
        scale: 10_f64.powi(amount.exponent),
        has_three_decimals: fraction.is_some_and(|fraction| fraction.len() == 3),
    };
    (
        template.replace(is_format_character, "").split_whitespace().collect::<Vec<_>>().join(" "),
        style,
    )
}

/// Returns the amount that `template` captures in `text`.
pub fn read_amount(text: &str, template: &str, style: NumberStyle) -> Option<f64> {
    let digit_run = Regex::new("[0-9]+").ok()?;
    let to_pattern = |literal: &str| {
        let escaped = regex::escape(literal).replace(' ', r"\s*").replace('…', ".*?");
        digit_run.replace_all(&escaped, "[0-9]+").replace(&regex::escape(SIGN), "([-−–()])?")
    };
    let (before, after) = template.split_once(PLACEHOLDER)?;
    let (group, decimal) = if style.decimal_comma { ('.', ',') } else { (',', '.') };
    let number = format!(
        r"(?<digits>(?:[0-9]{{1,3}}(?:[{group}'’ ][0-9]{{2,3}})*[{group}'’ ][0-9]{{3}}|[0-9]+)(?:[{decimal}][0-9]+)?|[{decimal}][0-9]+)"
    );
    let pattern = format!(r"(?m)^\s*{}{number}{}\s*$", to_pattern(before), to_pattern(after));
    let text = text.replace(is_format_character, "");
    let captures = Regex::new(&pattern).ok()?.captures(&text)?;
    let digits = captures.name("digits")?.as_str();
    let is_negative = captures.iter().skip(1).flatten().count() > 1;
    let (integer, fraction) = digits.split_once(decimal).unwrap_or((digits, "0"));
    let integer = integer.replace(|character: char| !character.is_ascii_digit(), "");
    let value: f64 =
        format!("0{integer}.{fraction}e{}", style.scale.log10().round()).parse().ok()?;
    (fraction.len() != 3 || style.has_three_decimals).then_some(if is_negative {
        -value
    } else {
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::number::find_amounts;

    #[test]
    fn pins_label_sign_currency_and_magnitude() {
        let text = "Subtotal: 5 EUR\nTotal: 12 EUR";
        let (template, style) = build_template(text, Some(16..21), &find_amounts(text)[1]);
        assert_eq!(template, "Total: {amount} EUR");
        assert_eq!(
            read_amount("Subtotal: 5 EUR\nTotal:\n1,299.50 EUR", &template, style),
            Some(1299.5)
        );
        for changed in ["-12 EUR", "(12 EUR)", "12 USD", "12k EUR", "1.250 EUR", "12,50 EUR"] {
            assert_eq!(
                read_amount(&format!("Total: {changed}"), &template, style),
                None,
                "{changed}"
            );
        }
    }

    #[test]
    fn reads_a_positive_amount_with_the_template_of_a_negative_one() {
        for (negative, positive) in [("Stock: -3", "Stock: 4"), ("-$3", "$4"), ("($3.00)", "$4.00")]
        {
            let (template, style) = build_template(negative, None, &find_amounts(negative)[0]);
            assert_eq!(read_amount(negative, &template, style), Some(-3.0), "{template}");
            assert_eq!(read_amount(positive, &template, style), Some(4.0), "{template}");
        }
    }

    #[test]
    fn reads_back_the_amount_that_it_was_built_from() {
        for text in
            ["($20.00)", "-1.299,50 €", "$1.2M", "0.125 kg", "3 items left in your list of items"]
        {
            let amount = &find_amounts(text)[0];
            let (template, style) = build_template(text, None, amount);
            assert_eq!(read_amount(text, &template, style), Some(amount.value), "{template}");
        }
    }
}

//! Currency signs, codes and names.

/// ISO 4217 codes that are not also common words, in lower case.
const CODES: &str = "eur usd gbp chf jpy cny inr cad aud nzd sgd hkd twd mxn ars clp brl sek nok \
    dkk isk pln czk huf ron bgn zar krw aed sar ils rub uah thb vnd idr myr ngn";

/// Each sign or name, in lower case, with the codes that it can denote.
const SYMBOLS: &[(&str, &str)] = &[
    ("€ euro euros", "eur"),
    ("$ dollar dollars", "usd cad aud nzd sgd hkd twd mxn ars clp"),
    ("us$", "usd"),
    ("ca$ c$ can$", "cad"),
    ("a$ au$", "aud"),
    ("nz$", "nzd"),
    ("s$ sg$", "sgd"),
    ("hk$", "hkd"),
    ("nt$", "twd"),
    ("mx$", "mxn"),
    ("r$", "brl"),
    ("£ pound pounds", "gbp"),
    ("¥ ￥", "jpy cny"),
    ("円 yen jp¥", "jpy"),
    ("元 yuan cn¥", "cny"),
    ("₹ rs rupees", "inr"),
    ("kr", "sek nok dkk isk"),
    ("zł", "pln"),
    ("kč", "czk"),
    ("₩", "krw"),
    ("₪", "ils"),
    ("₽", "rub"),
    ("₴", "uah"),
    ("฿", "thb"),
    ("₫", "vnd"),
    ("₦", "ngn"),
    ("₺", "try"),
    ("₱", "php"),
    ("₿", "btc"),
    ("¢", "cent"),
];

/// Returns the space-separated codes that `unit` can denote.
fn get_codes(unit: &str) -> Option<&'static str> {
    let unit = unit.trim_end_matches('.').to_lowercase();
    let symbol = SYMBOLS.iter().find(|(symbols, _)| symbols.split(' ').any(|name| name == unit));
    symbol.map(|(_, codes)| *codes).or_else(|| CODES.split(' ').find(|code| *code == unit))
}

pub fn is_currency(unit: &str) -> bool {
    get_codes(unit).is_some()
}

/// Returns whether `character` is a currency sign such as `€`, as opposed to a letter of a code.
pub fn is_currency_sign(character: char) -> bool {
    !character.is_ascii_alphanumeric() && is_currency(character.encode_utf8(&mut [0; 4]))
}

/// Returns whether both units can denote one currency: `$` matches `CAD`, but `CA$` does not match
/// `USD`.
pub fn is_same_currency(left: &str, right: &str) -> bool {
    get_codes(left).zip(get_codes(right)).is_some_and(|(left, right)| {
        left.split(' ').any(|code| right.split(' ').any(|other| other == code))
    })
}

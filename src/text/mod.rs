//! Pure text handling: the tokenizer, and parsers for numbers and dates.

pub mod amount;
pub mod amount_template;
pub mod currency;
pub mod date;
pub mod number;
pub mod number_format;
pub mod phrase;
pub mod token;
pub mod token_slice;
pub mod truncate;

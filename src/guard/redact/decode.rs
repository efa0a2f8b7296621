//! Decodes one layer of encoding and maps each output byte to its source range.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Percent,
    /// As `Percent`, with `+` for a space.
    Form,
    /// JSON, JavaScript and regular expressions.
    Backslash,
    Html,
    /// Either alphabet, decoded from this character offset in each base64 run.
    Base64(usize),
}

/// Longer than any HTML entity.
const MAX_ENTITY_LENGTH: usize = 34;

#[derive(Default)]
pub struct DecodedText {
    pub bytes: Vec<u8>,
    sources: Vec<Range<usize>>,
}

impl DecodedText {
    /// Returns the range of the encoded text that the bytes in `span` were decoded from.
    pub fn get_source_range(&self, span: &Range<usize>) -> Range<usize> {
        self.sources[span.start].start..self.sources[span.end - 1].end
    }

    fn push(&mut self, bytes: &[u8], source: Range<usize>) {
        self.bytes.extend(bytes);
        self.sources.resize(self.bytes.len(), source);
    }
}

/// The decoded bytes of an escape sequence, and its encoded length.
type DecodedEscape = Option<(Vec<u8>, usize)>;

impl Encoding {
    /// Returns `None` if `text` has nothing in this encoding that could hold `min_length` bytes.
    pub fn decode(self, text: &[u8], min_length: usize) -> Option<DecodedText> {
        match self {
            Encoding::Percent => decode_escapes(text, b"%", decode_percent),
            Encoding::Form if !text.contains(&b'+') => None,
            Encoding::Form => decode_escapes(text, b"%+", decode_percent),
            Encoding::Backslash => decode_escapes(text, b"\\", decode_backslash),
            Encoding::Html => decode_escapes(text, b"&", decode_entity),
            Encoding::Base64(skipped) => decode_base64_runs(text, skipped, min_length),
        }
    }
}

fn decode_escapes(
    text: &[u8],
    prefixes: &[u8],
    decode_escape: fn(&[u8]) -> DecodedEscape,
) -> Option<DecodedText> {
    if !prefixes.iter().any(|prefix| text.contains(prefix)) {
        return None;
    }
    let (mut decoded, mut offset, mut has_changed) = (DecodedText::default(), 0, false);
    while offset < text.len() {
        if let Some((bytes, length)) =
            prefixes.contains(&text[offset]).then(|| decode_escape(&text[offset..])).flatten()
        {
            decoded.push(&bytes, offset..offset + length);
            offset += length;
            has_changed = true;
        } else {
            decoded.push(&text[offset..=offset], offset..offset + 1);
            offset += 1;
        }
    }
    has_changed.then_some(decoded)
}

fn parse_hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
}

fn encode_code_point(code: u32, length: usize) -> DecodedEscape {
    Some((char::from_u32(code)?.to_string().into_bytes(), length))
}

fn decode_percent(text: &[u8]) -> DecodedEscape {
    match text {
        [b'+', ..] => Some((vec![b' '], 1)),
        [_, b'u', ..] => decode_utf16(text),
        _ => Some((vec![parse_hex(text.get(1..3)?)? as u8], 3)),
    }
}

/// Decodes `\u00e9` or `%u00e9`, or a surrogate pair of them.
fn decode_utf16(text: &[u8]) -> DecodedEscape {
    let units = text.as_chunks::<6>().0.iter().take(2).map_while(|escape| {
        (escape[..2] == text[..2]).then(|| parse_hex(&escape[2..]))?.map(|unit| unit as u16)
    });
    let letter = char::decode_utf16(units).next()?.ok()?;
    encode_code_point(letter.into(), 6 * letter.len_utf16())
}

fn decode_backslash(text: &[u8]) -> DecodedEscape {
    let byte = match *text.get(1)? {
        b'u' if text.get(2) == Some(&b'{') => {
            let end = text.iter().take(10).position(|&byte| byte == b'}')?;
            return encode_code_point(parse_hex(&text[3..end])?, end + 1);
        }
        b'u' => return decode_utf16(text),
        b'x' => return encode_code_point(parse_hex(text.get(2..4)?)?, 4),
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 0x08,
        b'f' => 0x0c,
        mark if mark.is_ascii_punctuation() || mark == b' ' => mark,
        _ => return None,
    };
    Some((vec![byte], 2))
}

fn decode_entity(text: &[u8]) -> DecodedEscape {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
    let end = 1 + text[1..].iter().take(MAX_ENTITY_LENGTH).take_while(is_name).count();
    let entity = str::from_utf8(text.get(..=end).filter(|bytes| bytes.ends_with(b";"))?).ok()?;
    let decoded = html_escape::decode_html_entities(entity);
    (decoded != entity).then(|| (decoded.as_bytes().to_vec(), entity.len()))
}

fn decode_sextet(byte: u8) -> Option<u32> {
    let value = match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' | b'-' => 62,
        b'/' | b'_' => 63,
        _ => return None,
    };
    Some(value.into())
}

/// Decodes each run of base64 characters. A library would need the boundaries, which are unknown.
fn decode_base64_runs(text: &[u8], skipped: usize, min_length: usize) -> Option<DecodedText> {
    let mut decoded = DecodedText::default();
    let mut start = 0;
    // Mail and PEM wrap their lines.
    for run in text.split(|&byte| decode_sextet(byte).is_none() && !matches!(byte, b'\r' | b'\n')) {
        let end = start + run.len();
        if run.len().saturating_sub(skipped) * 3 / 4 >= min_length {
            let sextets =
                (start..end).filter_map(|offset| Some((offset, decode_sextet(text[offset])?)));
            let (mut bits, mut count, mut previous) = (0, 0, start);
            for (offset, value) in sextets.skip(skipped) {
                (bits, count) = (bits << 6 | value, count + 6);
                if count >= 8 {
                    count -= 8;
                    let padding =
                        text[offset + 1..].iter().take(2).take_while(|byte| **byte == b'=');
                    decoded.push(&[(bits >> count) as u8], previous..offset + 1 + padding.count());
                }
                previous = offset;
            }
            decoded.push(&[0], end..end);
        }
        start = end + 1;
    }
    (!decoded.bytes.is_empty()).then_some(decoded)
}

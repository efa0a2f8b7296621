//! Groups lines into paragraphs, lists under a header, and runs of `Label: value`.

use std::ops::Range;

use super::{
    ParseMode, clause, comment, context, fields,
    line::{ListMarker, TokenizedLine, parse_lines},
    prohibition, question,
    sentence::ParagraphParser,
    syntax::{Clause, Condition, Instruction, Predicate, Sentence, Statement},
    vocabulary::{
        AUXILIARIES, FILLERS, PREPOSITIONS, STEP_VERBS, SUBJECTS, is_declarative,
        split_leading_kind, starts_command, starts_with_known_verb,
    },
};
use crate::text::{
    token::{TokenKind, unwrap_lines},
    token_slice::TokenSlice,
};

pub fn parse_block(source: &str, mode: ParseMode) -> Vec<Sentence> {
    let lines = parse_lines(source);
    let mut block = BlockParser {
        source,
        mode,
        paragraph_parser: ParagraphParser::new(source),
        sentences: Vec::new(),
        list: None,
    };
    let mut rest = lines.as_slice();
    while !rest.is_empty() {
        rest = &rest[block.parse_next(rest)..];
    }
    block.sentences
}

struct BlockParser<'a> {
    source: &'a str,
    mode: ParseMode,
    paragraph_parser: ParagraphParser<'a>,
    sentences: Vec<Sentence>,
    list: Option<ListState>,
}

/// The items under a header such as `Tell me:`.
struct ListState {
    mode: ParseMode,
    /// The marker of the first item.
    marker: Option<ListMarker>,
}

impl BlockParser<'_> {
    /// Parses the construct that starts at `lines[0]`. Returns the number of lines consumed.
    fn parse_next(&mut self, lines: &[TokenizedLine]) -> usize {
        let line = &lines[0];
        let mode = self.resolve_mode(line);
        if mode == ParseMode::Steps && line.parse_field(self.expects_fields()).is_some() {
            return self.parse_fields(lines);
        }
        if let Some((label, value)) =
            line.parse_field(false).filter(|_| mode == ParseMode::Expectations)
        {
            let predicate =
                Predicate::HasText { subject: super::parse_target(&label), value, exact: true };
            self.push(
                line.span.clone(),
                Statement::Verify(Condition { predicate, negated: false }),
            );
            return 1;
        }
        let has_items = lines.len() > 1;
        if let Some(mode) = parse_list_header(line.words()).filter(|_| has_items) {
            self.list = Some(ListState { mode, marker: None });
            self.push(line.span.clone(), Statement::Comment);
            return 1;
        }
        // Among expectations, only a title above other lines is a comment.
        let is_title = has_items
            && (line.words().ends_with(":")
                || line.text.starts_with(char::is_alphabetic)
                    && self.source[..line.span.start].trim_end().ends_with('#'));
        if (is_heading(line) || is_summary_line(lines))
            && (mode != ParseMode::Expectations || is_title)
        {
            self.push(line.span.clone(), Statement::Comment);
            return 1;
        }
        let length =
            1 + lines.windows(2).take_while(|pair| is_continuation(&pair[0], &pair[1])).count();
        let last = &lines[length - 1];
        // A header may close a paragraph: `Stop there. At the end tell me:`
        let header =
            last.words().rsplit_once(".|, then|and then|and|then").map(|(_, header)| header);
        let header = header.and_then(|header| {
            Some((header.span(), parse_list_header(header).filter(|_| lines.len() > length)?))
        });
        let end = header.as_ref().map_or(last.span.end, |(span, _)| {
            let before = last
                .words()
                .slice_to(last.tokens.partition_point(|token| token.span.start < span.start));
            before
                .trim_suffix(", and then|, then|and then|, and|and|then")
                .span()
                .end
                .max(line.span.start)
        });
        self.sentences.extend(self.paragraph_parser.parse_paragraph(line.span.start..end, mode));
        if let Some((span, mode)) = header {
            self.list = Some(ListState { mode, marker: None });
            self.push(span, Statement::Comment);
        }
        length
    }

    fn push(&mut self, span: Range<usize>, statement: Statement) {
        let text = unwrap_lines(&self.source[span.clone()]);
        let clauses = vec![Clause { text: text.clone(), statement, optional: false }];
        self.sentences.push(Sentence { text, span, clauses });
    }

    fn resolve_mode(&mut self, line: &TokenizedLine) -> ParseMode {
        let Some(list) = &mut self.list else { return self.mode };
        let words = clause::strip_fillers(line.leading_words());
        let is_first = list.marker.is_none();
        let same_marker = *list.marker.get_or_insert(line.marker) == line.marker;
        let is_step = words.starts_with(STEP_VERBS)
            && !is_declarative(words)
            && clause::strip_assertion_verb(words).is_none();
        let is_step = (is_step || prohibition::starts_with_prohibition(words))
            && list.mode != ParseMode::Prohibitions;
        let after_gap = line.after_blank && !is_first && line.marker == ListMarker::None;
        let is_label =
            words.split_once(":").is_some_and(|(label, _)| label.matches(comment::HEADINGS));
        if same_marker && !is_step && !after_gap && !is_label && !is_heading(line) {
            return list.mode;
        }
        self.list = None;
        self.mode
    }

    fn expects_fields(&self) -> bool {
        let last =
            self.sentences.last().and_then(|sentence| Some((sentence, sentence.clauses.last()?)));
        last.is_some_and(|(sentence, clause)| match &clause.statement {
            Statement::Do(Instruction::FillForm { fields, .. }) => fields.is_empty(),
            Statement::Do(_) => sentence.text.ends_with(':'),
            _ => false,
        })
    }

    fn parse_fields(&mut self, lines: &[TokenizedLine]) -> usize {
        let field = |(index, line): (usize, &TokenizedLine)| {
            line.parse_field(index == 0 || !line.after_blank).or_else(|| line.parse_field(false))
        };
        let fields: fields::FormFields = lines.iter().enumerate().map_while(field).collect();
        let count = fields.len();
        let span = lines[0].span.start..lines[count - 1].span.end;
        let attach_result = match self.sentences.last_mut() {
            Some(above) => {
                fields::attach_fields(&mut above.clauses, fields, above.text.ends_with(':'))
                    .map(|()| above.span.end = span.end)
            }
            None => Err(fields),
        };
        if let Err(fields) = attach_result {
            let text = lines[..count].iter().map(|line| line.text).collect::<Vec<_>>().join(", ");
            self.sentences.push(Sentence {
                clauses: vec![fields::build_form_clause(text.clone(), fields)],
                text,
                span,
            });
        }
        count
    }
}

/// Returns the mode of the items under `words`, if they are only a list header.
fn parse_list_header(words: TokenSlice) -> Option<ParseMode> {
    if words.len() > 16 {
        return None;
    }
    let header = clause::strip_fillers(words.strip_suffix(":").unwrap_or(words));
    let is_bare =
        |rest: TokenSlice| rest.trim_prefixes("that|the following|all of|these|:").is_empty();
    if question::strip_report_verb(header).is_some_and(is_bare)
        || header.matches("questions|question|final report")
    {
        Some(ParseMode::Questions)
    } else if clause::strip_assertion_verb(header).is_some_and(|(rest, _)| is_bare(rest))
        || header.matches(
            "expectations|assertions|checks|acceptance criteria|success criteria|\
     expected behaviour|expected behavior",
        )
    {
        Some(ParseMode::Expectations)
    } else {
        header
            .matches("do not|don't|never|you must not|forbidden")
            .then_some(ParseMode::Prohibitions)
    }
}

fn is_heading(line: &TokenizedLine) -> bool {
    let words = line.words();
    let bare = line.leading_words().trim_punctuation();
    if bare.matches(comment::HEADINGS) || bare.matches(comment::CAPTIONS) {
        return true;
    }
    if let Some((label, rest)) =
        words.split_once(":").filter(|(label, _)| label.matches(comment::CAPTIONS))
    {
        // A goal that is worded as a command may be the only step there is.
        let commands = label.matches("goal|objective|purpose|test|hint|tip|context")
            && (starts_command(rest) || rest.contains("should|must"));
        return !commands && !prohibition::starts_with_prohibition(rest);
    }
    let is_request = prohibition::starts_with_prohibition(clause::strip_fillers(bare))
        || words.has_quotation()
        || words.contains("should|must");
    match line.marker {
        ListMarker::Heading => {
            !is_request
                && (bare.len() < 2
                    || !bare.starts_with("click|press|type|enter|select|go to|open|verify"))
        }
        _ => {
            words.ends_with(":")
                && bare.len() <= 4
                && !is_request
                && !starts_with_known_verb(clause::strip_fillers(bare))
                && !is_declarative(bare)
                && !context::starts_with_context(bare)
        }
    }
}

/// Returns whether `lines[0]` is a `Goal: ...` that summarises the steps under it.
fn is_summary_line(lines: &[TokenizedLine]) -> bool {
    let is_goal = lines[0].words().starts_with("goal :|objective :|purpose :|test :")
        && !lines[0].words().contains("not|never|don't|without");
    is_goal
        && lines[1..].iter().take(5).any(|line| {
            line.marker == ListMarker::Number
                || line.words().trim_punctuation().matches("steps|test steps")
        })
}

/// Returns whether `next` is the rest of a hard-wrapped `line`.
fn is_continuation(line: &TokenizedLine, next: &TokenizedLine) -> bool {
    let (words, following) = (line.words(), next.leading_words());
    if words.ends_with(":") {
        // `Open:` with its URL on the next line.
        let expects_value = words.ends_with(
            "open :|to :|for :|visit :|url :|at :|type :|enter :|click :|select :|search :",
        );
        return expects_value
            && next.marker == ListMarker::None
            && next.parse_field(false).is_none();
    }
    if next.marker != ListMarker::None
        || next.after_blank
        || line.marker == ListMarker::Heading
        || words.ends_with(".")
    {
        return false;
    }
    let is_open = |word: &str| {
        word.strip_prefix(['"', '“', '(']).is_some_and(|rest| !rest.contains(['"', '”', ')']))
    };
    let open_quote =
        words.iter().any(|word| word.kind == TokenKind::Word && is_open(word.as_raw_text()));
    let Some(last) = words.last().filter(|_| next.parse_field(false).is_none()) else {
        return false;
    };
    let particle = words
        .ends_with("log in|sign in|logged in|signed in|log on|is on|it on|check in")
        || (last.matches("on|in") && starts_command(following) && !following.starts_plain());
    let dangling = last.key == ","
        || (last.is_plain()
            && !particle
            && (last.matches(PREPOSITIONS)
                || last.matches(AUXILIARIES)
                || last.matches("the|a|an|and|or|then|but|not|click|press|its")));
    let closes_quote = next.text.contains(['"', '”', ')']);
    if dangling || (open_quote && closes_quote) {
        return true;
    }
    if last.as_raw_text().ends_with(['?', '!']) {
        return false;
    }
    let starts_sentence = starts_command(following)
        || following.starts_with(FILLERS)
        || following.starts_with(SUBJECTS)
        || question::is_question(following)
        || context::split_context(following).is_some();
    let is_dependent = following.starts_plain()
        && (following.starts_with(PREPOSITIONS)
            || following.starts_with(AUXILIARIES)
            || following.starts_with("and|or")
            || split_leading_kind(following).is_some_and(|(_, kind)| kind.is_widget()));
    let wrapped = line.text.len() >= 60
        && !starts_sentence
        && !is_declarative(following)
        && !following.ends_with(":");
    (is_dependent && context::split_context(following).is_none()) || wrapped
}

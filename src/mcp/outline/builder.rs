//! Walks the elements of a page and emits the lines of its outline.

use std::collections::HashSet;

use super::{LineKind, OutlineLine, quote_text};
use crate::page::{Element, Page, normalize_whitespace};

/// A row or card with at most this many bytes of text is one line, with its controls below.
const MAX_ITEM_LENGTH: usize = 400;

/// Longer text is split across lines, so that any part of it can be requested by offset.
const MAX_LINE_LENGTH: usize = 500;

const ITEM_ROLES: [&str; 3] = ["row", "listitem", "article"];

const GROUP_ROLES: [&str; 16] = [
    "alert",
    "alertdialog",
    "dialog",
    "grid",
    "list",
    "menu",
    "menubar",
    "navigation",
    "radiogroup",
    "status",
    "table",
    "tablist",
    "tabpanel",
    "toolbar",
    "tree",
    "treegrid",
];

pub(super) fn build_lines(page: &Page, redact: &dyn Fn(&str) -> String) -> Vec<OutlineLine> {
    let fields = page.root().controls().filter(|control| control.is_field());
    let mut builder = OutlineBuilder {
        lines: Vec::new(),
        current_parent: None,
        pending_text: String::new(),
        text_owner: 0,
        collecting_line: None,
        field_names: fields.map(|field| &*field.node().name).collect(),
        redact,
    };
    builder.visit_children(page.root());
    builder.flush_text();
    builder.lines
}

struct OutlineBuilder<'a> {
    lines: Vec<OutlineLine>,
    /// The parent of new lines.
    current_parent: Option<usize>,
    /// Text that has no line yet. `text_owner` is the index of the element in which it began.
    pending_text: String,
    text_owner: usize,
    /// The line of the item that collects all text until the item ends.
    collecting_line: Option<usize>,
    field_names: HashSet<&'a str>,
    redact: &'a dyn Fn(&str) -> String,
}

impl OutlineBuilder<'_> {
    fn visit_children(&mut self, element: Element<'_>) {
        let repeats_name = element.tag == "label" && self.field_names.contains(element.text());
        let mut index = element.index + 1;
        if !repeats_name && !element.hidden {
            self.add_text(element, &element.own_text);
        }
        while index < element.end() {
            let child = element.page.get_element(index);
            match child.tag.is_empty() {
                true if repeats_name => {}
                true => self.add_text(element, &child.own_text),
                false => self.visit_element(child),
            }
            index = child.end();
        }
    }

    fn add_text(&mut self, element: Element<'_>, text: &str) {
        if self.pending_text.trim().is_empty() {
            self.text_owner = element.index;
        }
        self.pending_text += text;
    }

    fn visit_element(&mut self, element: Element<'_>) {
        let role = &*element.role;
        let is_short = element.text().len() <= MAX_ITEM_LENGTH;
        let is_card = || {
            self.collecting_line.is_none()
                && is_short
                && element.is_item()
                && element.subtree().any(|descendant| {
                    descendant.is_heading() || descendant.control && !descendant.is_field()
                })
        };
        if element.hidden {
            self.visit_children(element);
        } else if element.control && !element.is_wrapper() && !ITEM_ROLES.contains(&role) {
            self.visit_control(element);
        } else if role == "img" {
            if !element.name.is_empty() {
                self.flush_text();
                self.push_line(
                    LineKind::Text,
                    element,
                    format_descriptor(element, "img", &element.name),
                    String::new(),
                );
            }
        } else if element.is_dialog() {
            self.add_group(
                LineKind::Group,
                element,
                if role == "alertdialog" { role } else { "dialog" },
                false,
            );
        } else if ITEM_ROLES.contains(&role) {
            self.add_group(LineKind::Item, element, role, is_short);
        } else if matches!(&*element.tag, "iframe" | "frame") {
            self.add_group(LineKind::Group, element, "iframe", false);
        } else if !element.name.is_empty() || GROUP_ROLES.contains(&role) {
            self.add_group(
                LineKind::Group,
                element,
                if role.is_empty() { "generic" } else { role },
                false,
            );
        } else if role == "heading" && self.collecting_line.is_none() {
            self.flush_text();
            let descriptor = format_descriptor(element, role, element.text());
            self.push_line(LineKind::Heading, element, descriptor, String::new());
            element.controls().for_each(|control| self.add_control_line(control));
        } else if is_card() {
            self.add_group(LineKind::Item, element, "generic", true);
        } else if element.is_cell() && self.collecting_line.is_some() {
            self.visit_children(element);
            // An empty cell keeps its separator, so that columns can be counted.
            self.pending_text = format!("{} | ", self.pending_text.trim_end_matches(['\n', ' ']));
        } else {
            self.end_block(element);
            self.visit_children(element);
            self.end_block(element);
        }
    }

    fn end_block(&mut self, element: Element<'_>) {
        match self.collecting_line {
            _ if !element.block => {}
            None => self.flush_text(),
            Some(_) if self.pending_text.trim_end().ends_with('|') => {}
            Some(_) => self.pending_text.push('\n'),
        }
    }

    fn visit_control(&mut self, element: Element<'_>) {
        if element.controls().nth(1).is_some() && element.value.is_none() {
            let role = if element.role.is_empty() { "generic" } else { &element.role };
            return self.add_group(LineKind::Control, element, role, false);
        }
        self.flush_text();
        if self.collecting_line.is_some() && !element.is_field() && element.role != "button" {
            self.end_block(element);
            self.pending_text += element.text();
            self.end_block(element);
        }
        self.add_control_line(element);
    }

    fn add_control_line(&mut self, element: Element<'_>) {
        let role = match &*element.role {
            "" if element.textual => "textbox",
            "" if element.input == "file" => "button",
            "" => "generic",
            role => role,
        };
        let name = match element.label() {
            "" => &element.hints,
            label => label,
        };
        let content = match &element.value {
            Some(value) if element.input == "password" && !value.is_empty() => "(hidden)".into(),
            Some(_) if element.checked.is_some() || element.role == "button" => String::new(),
            Some(value) => (self.redact)(value),
            None if normalize_whitespace(name).contains(&element.to_single_line()) => String::new(),
            None => element.to_single_line(),
        };
        let line = self.push_line(
            LineKind::Control,
            element,
            format_descriptor(element, role, name),
            normalize_whitespace(&content),
        );
        let previous_parent = self.current_parent.replace(line);
        for option in &element.options {
            let state = if element.selected_options.contains(option) { " [selected]" } else { "" };
            self.push_line(
                LineKind::Option,
                element,
                format!("option {}{state}", quote_text(option)),
                String::new(),
            );
        }
        self.current_parent = previous_parent;
    }

    /// Adds a line for `element` and visits its children. With `collects_text`, all their text goes
    /// into that line.
    fn add_group(&mut self, kind: LineKind, element: Element<'_>, role: &str, collects_text: bool) {
        self.flush_text();
        let outer_text = std::mem::take(&mut self.pending_text);
        let line = self.push_line(
            kind,
            element,
            format_descriptor(element, role, &element.name),
            String::new(),
        );
        let previous_state = (
            self.current_parent.replace(line),
            std::mem::replace(&mut self.collecting_line, collects_text.then_some(line)),
        );
        self.visit_children(element);
        self.flush_text();
        let parts: Vec<_> = self
            .pending_text
            .lines()
            .map(normalize_whitespace)
            .filter(|part| !part.is_empty())
            .collect();
        self.lines[line].content = parts.join(" | ").trim_end_matches([' ', '|']).to_owned();
        (self.pending_text, (self.current_parent, self.collecting_line)) =
            (outer_text, previous_state);

        let is_nameless =
            element.name.is_empty() && kind != LineKind::Control && !element.is_dialog();
        match &mut self.lines[line..] {
            [group_line] if group_line.content.is_empty() && is_nameless => drop(self.lines.pop()),
            [group_line, only_child]
                if only_child.descriptor == "text" && group_line.content.is_empty() =>
            {
                group_line.content = std::mem::take(&mut only_child.content);
                self.lines.pop();
            }
            // Collapse a menu item that has the same text as its only child, such as a link.
            [group_line, only_child]
                if is_nameless
                    && kind == LineKind::Item
                    && element.text() == element.page.get_element(only_child.element).text() =>
            {
                (only_child.parent, only_child.depth) = (group_line.parent, group_line.depth);
                self.lines.remove(line);
            }
            _ => {}
        }
    }

    fn flush_text(&mut self) {
        if self.collecting_line.is_some() {
            return;
        }
        let text = normalize_whitespace(&std::mem::take(&mut self.pending_text));
        let mut rest = &*if text.len() > MAX_LINE_LENGTH { (self.redact)(&text) } else { text };
        while !rest.is_empty() {
            let max_end = rest.floor_char_boundary(MAX_LINE_LENGTH);
            let end =
                rest[..max_end].rfind(' ').filter(|_| max_end < rest.len()).unwrap_or(max_end);
            self.push_line_for_index(
                LineKind::Text,
                self.text_owner,
                "text".into(),
                rest[..end].into(),
            );
            rest = rest[end..].trim_start();
        }
    }

    fn push_line(
        &mut self,
        kind: LineKind,
        element: Element<'_>,
        descriptor: String,
        content: String,
    ) -> usize {
        self.push_line_for_index(kind, element.index, descriptor, content)
    }

    fn push_line_for_index(
        &mut self,
        kind: LineKind,
        element: usize,
        descriptor: String,
        content: String,
    ) -> usize {
        let depth = self.current_parent.map_or(0, |parent| self.lines[parent].depth + 1);
        self.lines.push(OutlineLine {
            kind,
            element,
            parent: self.current_parent,
            depth,
            descriptor,
            content,
            identity: 0,
        });
        self.lines.len() - 1
    }
}

fn format_descriptor(element: Element<'_>, role: &str, name: &str) -> String {
    let mut descriptor =
        if name.is_empty() { role.to_owned() } else { format!("{role} {}", quote_text(name)) };
    let states = [
        (element.checked == Some(true), "checked"),
        (element.disabled, "disabled"),
        (element.expanded == Some(true), "expanded"),
        (element.marked && element.checked.is_none(), "selected"),
        (element.invalid, "invalid"),
        (element.readonly, "readonly"),
        (element.control && element.role.is_empty() && !element.is_field(), "cursor=pointer"),
    ];
    states
        .iter()
        .filter(|(is_set, _)| *is_set)
        .for_each(|(_, state)| descriptor += &format!(" [{state}]"));
    descriptor
}

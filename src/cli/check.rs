use std::io::Write;

use console::style;

use crate::{
    failure::{ExitStatus, Failure},
    guard::{Redactor, escape_for_terminal},
    runner::load,
    scenario::{
        Guardrail, Scenario, SourceFile,
        language::{Clause, Sentence, Statement},
    },
};

/// Show how each sentence and guardrail is parsed, without a browser
#[derive(clap::Args)]
pub struct CheckArgs {
    /// Scenario files, or directories of them
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<String>,
}

pub async fn run_command(args: CheckArgs) -> Result<ExitStatus, Failure> {
    let (mut lines, mut unparsed_count) = (Vec::new(), 0);
    for scenario in load::load_scenarios(&args.scenarios, &load::Overrides::default())? {
        let source = scenario.path.as_deref().map(load::read_source).transpose()?;
        let redactor = Redactor::new(&scenario.secrets);
        let mut formatter = ScenarioFormatter {
            scenario: &scenario,
            source,
            redactor,
            lines: Vec::new(),
            unparsed_count: 0,
        };
        formatter.write_scenario();
        unparsed_count += formatter.unparsed_count;
        lines.extend(formatter.lines);
        lines.push(String::new());
    }
    lines.push(match unparsed_count {
        0 => "Everything was understood.\n".into(),
        1 => "1 sentence was not understood.\n".into(),
        _ => format!("{unparsed_count} sentences were not understood.\n"),
    });
    // A closed pipe, as with `head`, is not an error.
    std::io::stdout().write_all(lines.join("\n").as_bytes()).ok();
    Ok(if unparsed_count == 0 { ExitStatus::Passed } else { ExitStatus::Usage })
}

struct ScenarioFormatter<'a> {
    scenario: &'a Scenario,
    source: Option<SourceFile>,
    redactor: Redactor,
    lines: Vec<String>,
    unparsed_count: usize,
}

impl ScenarioFormatter<'_> {
    fn write_scenario(&mut self) {
        let scenario = self.scenario;
        self.write_heading(0, &format!("{} at {}", scenario.name, scenario.url));
        self.write_sentences(1, "Setup", &scenario.setup);
        for goal in &scenario.goals {
            self.write_heading(1, &format!("Goal: {}", goal.name));
            self.write_sentences(2, "Do", &goal.steps);
            self.write_sentences(2, "Expect", &goal.expect);
            self.write_sentences(2, "Ask", &goal.ask);
        }
        if let Some(budget) = scenario.explore {
            self.write_heading(
                1,
                &format!("Roam for at most {}", humantime::format_duration(budget)),
            );
            self.write_names("Areas", &scenario.areas);
            self.write_sentences(2, "Always", &scenario.always);
            self.write_names("Accepted findings", &scenario.accept);
        }
        if !scenario.guardrails.is_empty() {
            self.write_heading(1, "Guardrails");
        }
        for same_text_guardrails in scenario.guardrails.chunk_by(|a, b| a.text == b.text) {
            self.write_line(2, &same_text_guardrails[0].text);
            self.write_rules(3, same_text_guardrails);
        }
        if !scenario.secrets.is_empty() {
            self.write_heading(1, "Secrets");
        }
        for secret in &scenario.secrets {
            let label =
                if secret.label.is_empty() { String::new() } else { format!("{}: ", secret.label) };
            let note =
                if secret.inline { " (written inline; specs read this variable)" } else { "" };
            self.lines.push(format!(
                "    {}${{{}}}{note}",
                escape_for_terminal(&label),
                secret.variable
            ));
        }
    }

    fn write_names(&mut self, title: &str, names: &[String]) {
        if !names.is_empty() {
            self.write_heading(2, title);
        }
        names.iter().for_each(|name| self.write_line(3, name));
    }

    fn write_sentences(&mut self, depth: usize, title: &str, sentences: &[Sentence]) {
        if !sentences.is_empty() {
            self.write_heading(depth, title);
        }
        for sentence in sentences {
            self.write_line(depth + 1, &sentence.text);
            for clause in &sentence.clauses {
                self.write_clause(depth + 2, clause, sentence);
            }
            let is_unparsed =
                |clause: &Clause| matches!(clause.statement, Statement::NotUnderstood(_));
            self.unparsed_count += usize::from(sentence.clauses.iter().any(is_unparsed));
        }
    }

    fn write_clause(&mut self, depth: usize, clause: &Clause, sentence: &Sentence) {
        match &clause.statement {
            Statement::Forbid(prohibition) => {
                self.write_rules(depth, &prohibition.to_guardrails().unwrap_or_default())
            }
            Statement::Comment => self.write_interpretation(depth, "remark, asks for nothing"),
            Statement::NotUnderstood(suggestion) => {
                let location = self.source.as_ref().map_or(String::new(), |source| {
                    format!(
                        "{}:{}: ",
                        source.path().display(),
                        source.get_line_number(sentence.span.start)
                    )
                });
                let text =
                    self.format_line(depth, &format!("✗ {location}not understood. {suggestion}"));
                self.lines.push(style(text).red().to_string());
            }
            statement => {
                // Redacting each value separately also matches a secret that is a common word.
                let mut statement = statement.clone();
                statement.visit_strings_mut(&mut |text| *text = self.redactor.redact_text(text));
                let optional = if clause.optional { ", if it is there" } else { "" };
                self.write_interpretation(depth, &format!("{statement}{optional}"));
            }
        }
    }

    fn write_rules(&mut self, depth: usize, guardrails: &[Guardrail]) {
        guardrails
            .iter()
            .for_each(|guardrail| self.write_interpretation(depth, &guardrail.rule.to_string()));
    }

    fn write_heading(&mut self, depth: usize, text: &str) {
        self.lines.push(style(self.format_line(depth, text)).bold().to_string());
    }

    fn write_interpretation(&mut self, depth: usize, text: &str) {
        self.lines.push(style(self.format_line(depth, &format!("→ {text}"))).cyan().to_string());
    }

    fn write_line(&mut self, depth: usize, text: &str) {
        self.lines.push(self.format_line(depth, text));
    }

    fn format_line(&self, depth: usize, text: &str) -> String {
        let text = escape_for_terminal(&self.redactor.redact_text(text));
        let lines = text.lines().map(|line| "  ".repeat(depth) + line.trim());
        lines.collect::<Vec<_>>().join("\n")
    }
}

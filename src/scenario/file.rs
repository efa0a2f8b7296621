//! Parses a scenario from the text of its file.

use url::Url;

use super::{
    Emulation, Environment, Goal, Origins, Overrides, Scenario, ScenarioError, SourceFile,
    fields::MappingFields,
    keys,
    language::{Sentence, Statement, parse_expectations, parse_questions, parse_steps},
    parse_guardrail,
    prose::{self, Prose, ProseLine},
    roam_settings,
    source::{ParseError, Span},
    values::{self, ValueError},
    variables::{Variables, join_segments},
    yaml::{self, NodeContent, YamlNode},
};

const URL_EXAMPLE: &str = "Add a line such as `url: http://127.0.0.1:3000`.";
/// Names the variable of a token in a URL from the command line.
const OVERRIDE_URL_TOKEN: &str = "app url token";

pub fn parse(
    source: &SourceFile,
    environment: Environment,
    overrides: &Overrides,
) -> Result<Scenario, ScenarioError> {
    parse_scenario(Variables::new(source, environment), overrides)
        .map_err(|error| source.locate_error(error))
}

/// Builds the scenario of a bare `url`: the defaults and no goals.
pub fn from_url(url: Url, overrides: &Overrides) -> Scenario {
    let source = SourceFile::new("", "");
    let mut variables = Variables::new(&source, &|_| None);
    let mut scenario = Scenario::new(overrides.url.clone().unwrap_or(url));
    variables.extract_basic_auth(&mut scenario.url, &mut scenario.access);
    variables.register_url_tokens(OVERRIDE_URL_TOKEN, &scenario.url);
    scenario.secrets = variables.secrets;
    scenario.unconfined_secrets = variables.unconfined_secrets;
    overrides.apply(&mut scenario, None);
    scenario
}

fn parse_scenario(mut variables: Variables, overrides: &Overrides) -> Result<Scenario, ParseError> {
    let source = variables.source;
    let root = yaml::parse_document(source.text())?;
    let root =
        root.ok_or_else(|| ParseError::new(&(0..0), "This scenario is empty", URL_EXAMPLE))?;
    let fields = MappingFields::from_node(&root, keys::SCENARIO)?;

    // Keys that mark a variable as secret are parsed before those that may use it.
    variables.declare_secrets(&fields)?;
    let access = variables.parse_access(&fields)?;
    let setup = Prose::from_node(fields.get("setup"), parse_steps, &mut variables)?;
    let goals = fields.get("goals").map(YamlNode::items).unwrap_or_default().iter();
    let goals = goals
        .map(|node| GoalDraft::from_node(node, &mut variables))
        .collect::<Result<Vec<_>, _>>()?;
    let always = Prose::from_node(fields.get("always"), parse_expectations, &mut variables)?;
    let data = variables.parse_data(&fields)?;

    let (url, file_url) =
        match (&overrides.url, variables.parse_field(&fields, "url", values::parse_url)) {
            (Some(url), parsed_url) => (url.clone(), parsed_url.ok().flatten()),
            (None, parsed_url) => {
                let missing =
                    || ParseError::new(&root.span, "This scenario has no `url`", URL_EXAMPLE);
                let url = parsed_url?.ok_or_else(missing)?;
                (url.clone(), Some(url))
            }
        };
    let mut scenario =
        Scenario { path: Some(source.path().into()), access, data, ..Scenario::new(url) };
    variables.extract_basic_auth(&mut scenario.url, &mut scenario.access);
    // `qa verify` overrides the URL, and its specs still need the file's token under the same name.
    file_url.iter().for_each(|url| variables.register_url_tokens("start url token", url));
    variables.register_url_tokens(OVERRIDE_URL_TOKEN, &scenario.url);
    let file_name = source.path().file_stem().unwrap_or_default().to_string_lossy();
    scenario.name = variables.parse_name(&fields)?.unwrap_or(file_name.into_owned());
    if overrides.url.is_none() {
        scenario.serve =
            fields.get("serve").map(|node| variables.expand_command(node)).transpose()?;
        scenario.reset =
            fields.get("reset").map(|node| variables.expand_command(node)).transpose()?;
    }
    parse_permissions(&mut scenario, &fields, &mut variables)?;
    parse_settings(&mut scenario, &fields, &mut variables)?;

    scenario.setup = setup.parse_sentences(&mut variables);
    scenario.guardrails.extend(prose::collect_guardrails(&scenario.setup)?);
    for draft in goals {
        let goal = draft.into_goal(&scenario.goals, &mut variables)?;
        scenario.goals.push(goal);
    }
    let always = always.parse_sentences(&mut variables);
    roam_settings::parse_roam_settings(&mut scenario, &fields, always, &mut variables)?;
    scenario.secrets = variables.secrets;
    scenario.unconfined_secrets = variables.unconfined_secrets;
    overrides.apply(&mut scenario, file_url.as_ref());
    Ok(scenario)
}

fn parse_permissions(
    scenario: &mut Scenario,
    fields: &MappingFields,
    variables: &mut Variables,
) -> Result<(), ParseError> {
    for (text, span) in variables.expand_lines(fields, "guardrails")? {
        let parsed =
            parse_guardrail(&text).map_err(|error| prose::build_guardrail_error(&span, error));
        scenario.guardrails.extend(parsed?);
    }
    let origins =
        variables.parse_list(fields, "origins", |text| match text.eq_ignore_ascii_case("any") {
            true => Ok(None),
            false => values::parse_origin_url(text).map(Some),
        })?;
    scenario.origins =
        origins.into_iter().collect::<Option<_>>().map_or(Origins::Any, Origins::Listed);
    scenario.trusted_origins =
        variables.parse_list(fields, "trusted_origins", values::parse_origin_url)?;
    scenario.allow =
        variables.parse_list(fields, "allow", |name| match name.trim_matches(['"', '“', '”']) {
            "" => Err(ValueError::EmptyControlName),
            name => Ok(name.to_owned()),
        })?;
    scenario.disposable =
        variables.parse_field(fields, "disposable", values::parse_flag)? == Some(true);
    scenario.reads = variables.parse_list(fields, "reads", values::parse_request_pattern)?;
    scenario.writes = variables.parse_list(fields, "writes", values::parse_request_pattern)?;
    Ok(())
}

fn parse_settings(
    scenario: &mut Scenario,
    fields: &MappingFields,
    variables: &mut Variables,
) -> Result<(), ParseError> {
    scenario.timeout = variables
        .parse_field(fields, "timeout", values::parse_duration)?
        .unwrap_or(scenario.timeout);
    let viewport = match fields.get("viewport") {
        Some(node @ YamlNode { content: NodeContent::Map(_), .. }) => {
            let size = MappingFields::from_node(node, keys::SIZE)?;
            let mut side =
                |name| variables.parse_text_field(&size, name).map(Option::unwrap_or_default);
            let text = format!("{}x{}", side("width")?, side("height")?);
            Some(
                values::parse_viewport(&text)
                    .map_err(|error| build_value_error("viewport", &node.span, error))?,
            )
        }
        _ => variables.parse_field(fields, "viewport", values::parse_viewport)?,
    };
    scenario.emulation = Emulation {
        device: variables.parse_text_field(fields, "device")?,
        viewport,
        locale: variables.parse_field(fields, "locale", values::parse_locale_tag)?,
        timezone: variables.parse_text_field(fields, "timezone")?,
    };
    Ok(())
}

fn build_value_error(key: &str, span: &Span, error: ValueError) -> ParseError {
    ParseError::new(span, format!("`{key}` cannot take this value"), error.to_string())
}

impl Variables<'_> {
    /// Parses the single value of `key`. An empty value, as from `${NAME:-}`, is `None`.
    pub fn parse_field<T>(
        &mut self,
        fields: &MappingFields,
        key: &str,
        parse_value: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Result<Option<T>, ParseError> {
        let Some(node) = fields.get(key) else { return Ok(None) };
        let text = Some(self.expand_to_string(node)?).filter(|text| !text.is_empty());
        text.map(|text| {
            parse_value(&text).map_err(|error| build_value_error(key, &node.span, error))
        })
        .transpose()
    }

    fn parse_text_field(
        &mut self,
        fields: &MappingFields,
        key: &str,
    ) -> Result<Option<String>, ParseError> {
        self.parse_field(fields, key, |text| Ok(text.to_owned()))
    }

    fn parse_name(&mut self, fields: &MappingFields) -> Result<Option<String>, ParseError> {
        fields.get("name").map(|node| node.check_not_truncated(self.source)).transpose()?;
        self.parse_text_field(fields, "name")
    }

    pub fn parse_list<T>(
        &mut self,
        fields: &MappingFields,
        key: &str,
        parse_value: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Result<Vec<T>, ParseError> {
        let lines = self.expand_lines(fields, key)?.into_iter();
        lines
            .map(|(text, span)| {
                parse_value(&text).map_err(|error| build_value_error(key, &span, error))
            })
            .collect()
    }

    /// Returns the non-blank items or lines of `key`, with variables expanded.
    fn expand_lines(
        &mut self,
        fields: &MappingFields,
        key: &str,
    ) -> Result<Vec<(String, Span)>, ParseError> {
        let mut lines = Vec::new();
        for ProseLine { text, span, .. } in prose::extract_lines(fields.get(key), self.source)? {
            lines.push((join_segments(&self.expand_text(&text, &span)?).trim().to_owned(), span));
        }
        lines.retain(|(text, _)| !text.is_empty());
        Ok(lines)
    }
}

/// A goal whose sentences are not parsed yet.
struct GoalDraft {
    span: Span,
    name: Option<String>,
    steps: Prose,
    expect: Prose,
    ask: Prose,
}

impl GoalDraft {
    fn from_node(node: &YamlNode, variables: &mut Variables) -> Result<Self, ParseError> {
        let (name, [steps, expect, ask]) = match node.content {
            NodeContent::Map(_) => {
                let fields = MappingFields::from_node(node, keys::GOAL)?;
                let name = variables.parse_name(&fields)?;
                (name, ["do", "expect", "ask"].map(|key| fields.get(key)))
            }
            _ => (None, [Some(node), None, None]),
        };
        Ok(GoalDraft {
            span: node.span.clone(),
            name,
            steps: Prose::from_node(steps, parse_steps, variables)?,
            expect: Prose::from_node(expect, parse_expectations, variables)?,
            ask: Prose::from_node(ask, parse_questions, variables)?,
        })
    }

    fn into_goal(self, earlier: &[Goal], variables: &mut Variables) -> Result<Goal, ParseError> {
        let [steps, expect, ask] =
            [self.steps, self.expect, self.ask].map(|prose| prose.parse_sentences(variables));
        let mut guardrails = Vec::new();
        for sentences in [&steps, &expect, &ask] {
            guardrails.extend(prose::collect_guardrails(sentences)?);
        }
        // Such a goal would pass without having tested anything.
        let Some(first) =
            steps.iter().chain(&expect).chain(&ask).find(|sentence| is_actionable(sentence))
        else {
            let help = "Give it steps under `do`, or something to `expect` or `ask`.";
            return Err(ParseError::new(&self.span, "This goal asks for nothing", help));
        };
        let is_taken = |name: &str| earlier.iter().any(|goal| goal.name == name);
        let name = match self.name {
            Some(name) if is_taken(&name) => {
                let help = "Reports and specs tell goals apart by name: change one.";
                return Err(ParseError::new(&self.span, "An earlier goal has the same name", help));
            }
            Some(name) => name,
            None => {
                let words =
                    first.text.lines().next().unwrap_or_default().trim_end_matches(['.', ':']);
                // A name becomes a file's name, where redaction would not recognise a secret.
                let contains_secret =
                    variables.secrets.iter().any(|secret| words.contains(&secret.value));
                if contains_secret || is_taken(words) {
                    format!("Goal {}", earlier.len() + 1)
                } else {
                    words.to_owned()
                }
            }
        };
        Ok(Goal { name, steps, expect, ask, guardrails })
    }
}

fn is_actionable(sentence: &Sentence) -> bool {
    sentence
        .clauses
        .iter()
        .any(|clause| !matches!(clause.statement, Statement::Comment | Statement::Forbid(_)))
}

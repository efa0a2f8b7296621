//! Visits every user-supplied string in a `Statement`.

use super::language::{
    Condition, InputValue, Instruction, NumericLimit, Predicate, QuestionKind, Selector, Statement,
    TabSelector, Target, TaskVerb,
};

type StringVisitor<'a> = &'a mut dyn FnMut(&mut String);

impl Statement {
    /// Calls `visit` on each name and value.
    pub fn visit_strings_mut(&mut self, visit: StringVisitor) {
        match self {
            Statement::Do(node) => visit_instruction(node, visit),
            Statement::Verify(node) | Statement::WaitUntil(node) => visit_condition(node, visit),
            Statement::Ask(question) => {
                visit(&mut question.text);
                match &mut question.kind {
                    QuestionKind::Which(node)
                    | QuestionKind::ValueOf(node)
                    | QuestionKind::HowMany(node) => visit_target(node, visit),
                    QuestionKind::Whether(node) => visit_condition(node, visit),
                    QuestionKind::Open => {}
                }
            }
            Statement::Forbid(prohibition) => {
                visit(&mut prohibition.label);
                visit(&mut prohibition.words);
            }
            Statement::NotUnderstood(text) => visit(text),
            Statement::Comment => {}
        }
    }
}

fn visit_instruction(instruction: &mut Instruction, visit: StringVisitor) {
    use Instruction::*;
    match instruction {
        Open(text) | AnswerDialog { reply: text, .. } => text.iter_mut().for_each(visit),
        GoTo(node) | Click(node, _) | Hover(node) | Clear(node) | Locate(node) | ScrollTo(node) => {
            visit_target(node, visit)
        }
        SetChecked { target: node, .. } => visit_target(node, visit),
        Fill {
            target,
            value: InputValue::Literal(text) | InputValue::Data(text) | InputValue::Ambiguous(text),
        } => {
            visit(text);
            visit_targets(target, visit);
        }
        FillForm { form, fields } => {
            fields.iter_mut().flat_map(|(label, value)| [label, value]).for_each(&mut *visit);
            visit_targets(form, visit);
        }
        Select { options, from } => visit_targets(options.iter_mut().chain(from), visit),
        Press { key, on } => {
            visit(key);
            visit_targets(on, visit);
        }
        Search { query: subject, field } => {
            visit_targets([subject].into_iter().chain(field), visit)
        }
        SignIn { user, password } => user.iter_mut().chain(password).for_each(visit),
        Submit(form) => visit_targets(form, visit),
        Upload { files, to } => {
            files.iter_mut().for_each(&mut *visit);
            visit_targets(to, visit);
        }
        Drag { source: subject, to } => visit_targets([subject, to], visit),
        Remember { target: subject, name } => {
            visit(name);
            visit_target(subject, visit);
        }
        SwitchTab(TabSelector::Titled(title)) => visit(title),
        Task(task) => {
            let mut verb = task.verb.to_string();
            visit(&mut verb);
            task.verb = TaskVerb::parse(&verb);
            let details = task.details.iter_mut().map(|detail| &mut detail.target);
            visit_targets(task.objects.iter_mut().chain(details), visit);
        }
        Back
        | Forward
        | Reload
        | Wait(_)
        | SignOut
        | ScrollPage { .. }
        | SwitchTab(_)
        | CloseTab => {}
    }
}

fn visit_condition(condition: &mut Condition, visit: StringVisitor) {
    use Predicate::*;
    match &mut condition.predicate {
        Visible(node)
        | EverVisible(node)
        | HasState(node, _)
        | Count { subject: node, .. }
        | OnPage(node) => visit_target(node, visit),
        HasText { subject, value, .. } => {
            visit(value);
            visit_target(subject, visit);
        }
        Amount { subject, limit: node } => {
            visit_limit(node, visit);
            visit_target(subject, visit);
        }
        Url { text, .. } | Title { text, .. } => visit(text),
        Message { text, .. } | Downloaded(text) => text.iter_mut().for_each(visit),
        SignedIn | ScriptError { .. } => {}
    }
}

fn visit_targets<'a>(targets: impl IntoIterator<Item = &'a mut Target>, visit: StringVisitor) {
    targets.into_iter().for_each(|node| visit_target(node, visit));
}

fn visit_target(target: &mut Target, visit: StringVisitor) {
    [&mut target.phrase, &mut target.name, &mut target.noun].into_iter().for_each(&mut *visit);
    if let Some(Selector::Min(measure) | Selector::Max(measure)) = &mut target.selector {
        visit(measure);
    }
    target.limits.iter_mut().for_each(|node| visit_limit(node, visit));
    visit_targets(target.within.as_deref_mut(), visit);
}

fn visit_limit(limit: &mut NumericLimit, visit: StringVisitor) {
    visit(&mut limit.measure);
    visit(&mut limit.unit);
}

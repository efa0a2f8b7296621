//! Joins `Label: value` lines to the sentence above them.

use super::{
    credentials::{PASSWORD_LABELS, USER_LABELS},
    syntax::{Clause, Instruction, Statement, Target, TaskComplement},
};

pub type FormFields = Vec<(String, String)>;

pub fn build_form_clause(text: String, fields: FormFields) -> Clause {
    Clause {
        text,
        statement: Statement::Do(Instruction::FillForm { form: None, fields }),
        optional: false,
    }
}

/// Adds `fields` to the last of `clauses` that accepts them, or returns them if none does.
pub fn attach_fields(
    clauses: &mut [Clause],
    fields: FormFields,
    introduced: bool,
) -> Result<(), FormFields> {
    let accepts_fields = |clause: &&mut Clause| match &clause.statement {
        Statement::Do(Instruction::FillForm { fields, .. }) => fields.is_empty(),
        Statement::Do(Instruction::SignIn { password, .. }) => password.is_none(),
        Statement::Do(Instruction::Task(_)) => introduced,
        _ => false,
    };
    let mut candidates: Vec<&mut Clause> = clauses.iter_mut().filter(accepts_fields).collect();
    let form = candidates.iter().rposition(|clause| {
        matches!(clause.statement, Statement::Do(Instruction::FillForm { .. }))
    });
    let Some(index) = form.or(candidates.len().checked_sub(1)) else { return Err(fields) };
    match &mut candidates[index].statement {
        Statement::Do(Instruction::FillForm { fields: slot, .. }) => *slot = fields,
        Statement::Do(Instruction::Task(task)) => {
            let is_placeholder = |target: &Target| {
                ["following", "these", "details", "values", "data"]
                    .iter()
                    .any(|word| target.phrase.split(' ').any(|phrase_word| phrase_word == *word))
            };
            task.details.retain(|detail| !is_placeholder(&detail.target));
            for object in &mut task.objects {
                if let Some(name) = object.phrase.strip_suffix(" with") {
                    *object = super::parse_target(name);
                }
            }
            task.details.extend(fields.into_iter().map(build_detail));
        }
        Statement::Do(Instruction::SignIn { user, password }) => {
            let matches_label = |label: &str, known: &str| {
                known.split('|').any(|known| label.eq_ignore_ascii_case(known))
            };
            let value = |known| {
                fields
                    .iter()
                    .find(|(label, _)| matches_label(label, known))
                    .map(|(_, value)| value.clone())
            };
            let (given_user, given_password) = (value(USER_LABELS), value(PASSWORD_LABELS));
            if given_user.iter().chain(&given_password).count() < fields.len() {
                let suggestion = "sign in with a user name and a password only, or fill in the form and submit it";
                candidates[index].statement = super::reject_clause(suggestion);
            } else {
                (*user, *password) = (given_user.or(user.take()), given_password);
            }
        }
        _ => return Err(fields),
    }
    Ok(())
}

/// Builds the detail that `with the Label "value"` would produce.
fn build_detail((label, value): (String, String)) -> TaskComplement {
    let target = Target {
        phrase: format!("{label} \"{value}\""),
        name: value,
        quoted: true,
        noun: label,
        ..Target::default()
    };
    TaskComplement { preposition: "with".into(), target }
}

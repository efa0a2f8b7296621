//! Resolves the control of an upload instruction.

use crate::{
    agent::target_resolver::TargetResolver,
    interaction::{ActionContext, ElementRef, fill::upload_files},
    scenario::language::Target,
    semantics::{
        controls::{self, RequiredCapability},
        fields::is_unlabelled_upload,
        lexicon::ControlIntent,
        resolution::build_named_target,
    },
    session::Result,
};

/// Uploads `files` with the control `to`, or with the only upload control of the page.
pub async fn upload_to_target(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    files: &[String],
    to: Option<&Target>,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let inputs: Vec<_> = page.elements().filter(|element| element.input == "file").collect();
    let target = to.cloned().unwrap_or_else(|| build_named_target("upload"));
    let is_named = !controls::resolve_controls(
        &page,
        &target,
        RequiredCapability::Upload,
        &context.resolution,
        false,
    )
    .is_empty();
    let button = ControlIntent::Upload.phrases().iter().find_map(|label| {
        controls::resolve_controls(
            &page,
            &build_named_target(label),
            RequiredCapability::Upload,
            &context.resolution,
            false,
        )
        .pop()
    });
    let control = match (&inputs[..], button) {
        // The only file input is not the target if it is labelled as something else.
        ([input], _) if to.is_none() || !is_named && is_unlabelled_upload(*input, &target) => {
            ElementRef::from_element(&page, *input)
        }
        ([], Some(button)) if to.is_none() => ElementRef::from_match(&page, button),
        _ => resolver.resolve_target(context, &target, RequiredCapability::Upload).await?,
    };
    upload_files(context, &control, files).await
}

//! Resolves the source and the destination of a drag instruction.

use crate::{
    agent::{pronouns::set_focus, target_resolver::TargetResolver},
    interaction::{ActionContext, ElementRef, drag::drag_onto},
    scenario::language::{ElementKind, Target},
    semantics::{
        controls::RequiredCapability,
        drop_target::{find_drop_container, find_item_at_position, get_item_index},
        regions,
    },
    session::Result,
};

pub async fn drag_element(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    to: &Target,
) -> Result<()> {
    let source = resolver.resolve_target(context, target, RequiredCapability::Any).await?;
    let page = source.page.clone();
    // A board's column is a section, not a table's column.
    let section =
        Target { kind: to.kind.filter(|kind| *kind != ElementKind::Column), ..to.clone() };
    let area = regions::resolve_regions(&page, &section, &context.resolution)
        .into_iter()
        .find(|area| !area.root.contains(source.element()));
    let destination_item = find_item_at_position(source.element(), to);
    let drop_zone = match (destination_item, area) {
        (Some(entry), _) if entry.contains(source.element()) => return Ok(()),
        (Some(entry), _) => ElementRef::from_element(&page, entry),
        (None, Some(area)) => {
            ElementRef { hints: area.hints.clone(), ..ElementRef::from_element(&page, area.root) }
        }
        (None, None) => {
            let title = resolver.resolve_target(context, to, RequiredCapability::Any).await?;
            title.with_element(find_drop_container(title.element(), source.element()))
        }
    };
    set_focus(context, target, &source);
    drag_onto(context, &source, &drop_zone, destination_item.and_then(get_item_index)).await
}

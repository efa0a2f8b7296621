//! What works but is hard to use. These are warnings, and each kind of page is looked at once.

use super::{Candidate, Invariant, InvariantResult, Probe};
use crate::{
    page::{Element, Page},
    roam::{normalization::strip_digits, probe_context::ProbeContext, violation::Violation},
    scenario::Scenario,
    semantics::{items, words},
    session::{ActionEffect, LayoutMeasurements, Result},
};

pub const WATCHER: Invariant = Invariant {
    kind: "usability",
    title: "Controls have names, and text is legible and in one language",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

pub const PHONE: Probe = Probe {
    kind: "phone",
    title: "Pages fit a phone",
    topics: "phone mobile responsive usability",
    find_candidates,
    run: |roamer, _| Box::pin(try_on_phone(roamer)),
};

const PHONE_WIDTH: u32 = 375;
/// Less may be a shadow or a rounding.
const LEAST_OVERFLOW: u32 = 8;

/// Words of user interfaces that belong to just one of these languages, without their accents.
const LANGUAGES: [(&str, &str); 7] = [
    (
        "English",
        "the and your with save delete cancel search add edit sign next previous back close settings password cart submit remove",
    ),
    (
        "German",
        "und nicht bitte speichern loschen abbrechen suchen suche hinzufugen bearbeiten anmelden abmelden weiter zuruck schließen einstellungen passwort warenkorb kasse bestellen entfernen",
    ),
    (
        "French",
        "votre veuillez enregistrer supprimer annuler rechercher ajouter connexion deconnexion suivant fermer panier envoyer",
    ),
    ("Spanish", "anadir agregar sesion siguiente cerrar contrasena carrito ajustes"),
    ("Portuguese", "voce salvar excluir pesquisar adicionar senha carrinho voltar fechar"),
    ("Italian", "elimina annulla aggiungi accedi avanti indietro chiudi impostazioni carrello"),
    (
        "Dutch",
        "opslaan verwijderen annuleren zoeken toevoegen bewerken inloggen volgende wachtwoord winkelwagen",
    ),
];

/// Pages of one template differ in the names in their addresses, so the start stands for the rest.
fn kind_of(page: &Page) -> String {
    let address = ProbeContext::format_page_url(page);
    let segments: Vec<_> = address.split('/').filter(|it| !it.is_empty()).collect();
    format!("{:?} {}", &segments[..segments.len().min(2)], segments.len())
}

fn is_own(roamer: &ProbeContext<'_>, page: &Page) -> bool {
    url::Url::parse(&page.url).is_ok_and(|url| roamer.session.is_app_origin(&url))
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let page = &effect.after;
    let dialog = page.find_dialog().map(|it| strip_digits(&it.name));
    if !is_own(roamer, page)
        || !roamer.seen.insert(format!("usability {} {dialog:?}", kind_of(page)))
    {
        return Ok(None);
    }
    let overlap = overlap(&roamer.session.measure_layout().await?, page, "");
    Ok(Some([unnamed(page), mixed(page), overlap].into_iter().flatten().collect()))
}

fn unnamed(page: &Page) -> Option<Violation> {
    const NEED_NAMES: [&str; 9] = [
        "button",
        "link",
        "textbox",
        "searchbox",
        "combobox",
        "checkbox",
        "radio",
        "switch",
        "spinbutton",
    ];
    let is_unnamed = |it: &Element| {
        NEED_NAMES.contains(&&*it.role)
            && !it.name.contains(char::is_alphanumeric)
            && it.placeholder.is_empty()
            && it.tooltip.is_empty()
            && (it.is_field() || it.text().is_empty())
    };
    let all: Vec<_> = page.root().controls().filter(is_unnamed).collect();
    let first = all.first()?;
    let near = first.ancestors().find_map(|it| it.text().lines().next()).unwrap_or("");
    let near: String = near.chars().take(40).collect();
    let (address, role) = (ProbeContext::format_page_url(page), &first.role);
    let found = Violation::warning(
        "control-unlabelled",
        format!("unnamed {role} {}", first.classes),
        format!("A {role} on {address} has no label"),
        "Each control has a name that a screen reader can say",
        format!("Controls with none: {}. The first is a {role} near \"{near}\".", all.len()),
    );
    Some(found.with_suggestion("Give each a <label>, text of its own or an aria-label."))
}

fn mixed(page: &Page) -> Option<Violation> {
    // Rows and headings hold what users wrote, in whatever language.
    let is_interface = |it: &Element| {
        it.role == "button"
            || it.is_field()
            || items::is_site_chrome(*it)
            || it.role == "link" && items::find_enclosing_item(*it).is_none()
    };
    let labels = page.root().controls().filter(is_interface).map(Element::label);
    let labels: Vec<_> =
        labels.take(200).map(|label| (label, words::tokenize_text(label))).collect();
    let mut spoken = LANGUAGES.iter().filter_map(|(language, own)| {
        let has_word =
            |tokens: &[String]| own.split(' ').any(|word| tokens.iter().any(|it| it == word));
        Some((language, labels.iter().find(|(_, tokens)| has_word(tokens))?.0))
    });
    let ((one, first), (other, second)) = (spoken.next()?, spoken.next()?);
    let found = Violation::warning(
        "languages-mixed",
        format!("languages {one} {other}"),
        format!("{} mixes {one} and {other}", ProbeContext::format_page_url(page)),
        "A page's controls are in one language",
        format!("It has both \"{first}\" and \"{second}\"."),
    );
    (first != second).then(|| found.with_suggestion("Translate the labels that were left out."))
}

fn overlap(layout: &LayoutMeasurements, page: &Page, when: &str) -> Option<Violation> {
    let [under, over] =
        layout.overlap.as_ref()?.each_ref().map(|it| String::from_iter(it.chars().take(40)));
    let found = Violation::warning(
        "text-overlaps",
        format!("overlap {under} {over}"),
        format!("Text overlaps on {}{when}", ProbeContext::format_page_url(page)),
        "No text is drawn over other text",
        format!("\"{over}\" is drawn over \"{under}\"."),
    );
    Some(found.with_suggestion("Let the text wrap, or give its box room to grow."))
}

fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let offer = Candidate { control: page.root(), key: kind_of(page), priority: 0.45 };
    Vec::from_iter(page.find_dialog().is_none().then_some(offer))
}

async fn try_on_phone(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let page = roamer.get_page().await?;
    let (address, layout) = (
        ProbeContext::format_page_url(&page),
        roamer.session.measure_layout_at(PHONE_WIDTH).await?,
    );
    roamer.record_check(&format!("Show {address} at phone width"));
    let sideways = (layout.overflow >= LEAST_OVERFLOW).then(|| {
        Violation::warning("horizontal-overflow", 
            "sideways",
            format!("{address} scrolls sideways on a phone"),
            format!("The page fits a window {PHONE_WIDTH} pixels wide"),
            format!("It is {} pixels wider.", layout.overflow),
        )
        .with_suggestion("Replace fixed widths with max-width, and let wide tables scroll in a box of their own.")
    });
    let crowded = layout.small_tap_targets.first().map(|name| {
        Violation::warning(
            "tap-target-too-small",
            format!("small {name}"),
            format!("Controls on {address} are hard to tap on a phone"),
            "Each control is 24 pixels wide and high, or has that much room",
            format!(
                "Controls that are smaller and crowded: {}. The first is \"{name}\".",
                layout.small_tap_targets.len()
            ),
        )
        .with_suggestion("Add padding to them, or space between them.")
    });
    for found in [sideways, crowded, overlap(&layout, &page, " on a phone")].into_iter().flatten() {
        roamer.report_violation(found).await?;
    }
    roamer.reset_path();
    Ok(())
}

//! The bugs that `qa lab --bug` can enable.
//!
//! A client-side bug is a source edit that is applied before serving, so the browser receives only
//! faulty code and no flag. A server-side bug is a conditional branch in the affected code.

use std::fmt;

use clap::{ValueEnum, builder::PossibleValue};

/// Each comment is the bug's summary in `qa lab --list-bugs`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Bug {
    /// Sorting products by name throws an exception
    SortByNameThrows,
    /// Opening a cancelled order returns status 500
    CancelledOrderCrashes,
    /// The link to the returns policy is broken
    ReturnsLinkBroken,
    /// The image on the help page does not load
    HelpImageBroken,
    /// Deleting an address fails, but the page reports success
    DeleteFailsUnnoticed,
    /// An order search with no results never finishes loading
    EmptySearchSpinsForever,
    /// "Remove" in the cart has no effect
    RemoveDoesNothing,
    /// Clearing a quantity turns the total into NaN
    BlankQuantityShowsNan,
    /// The order confirmation shows "undefined" as the city
    ConfirmationShowsUndefined,

    /// Checkout accepts an order with City and Address empty
    CheckoutValidatesOnlyName,
    /// Checkout accepts an empty cart
    EmptyCartChecksOut,
    /// The cart accepts a quantity below 1
    CartAcceptsNegativeQuantity,
    /// The address form accepts a malformed email
    AddressAcceptsBadEmail,
    /// The address form accepts a floor above the stated maximum of 50
    FloorHasNoUpperLimit,
    /// Editing an address skips the validation that adding one applies
    EditSkipsValidation,
    /// An invalid postcode is rejected with no error message
    PostcodeRefusedSilently,
    /// Payment is slow, and a double click on "Place order" creates two orders
    DoubleClickOrdersTwice,
    /// "Cancel" saves the address
    CancelSaves,

    /// Accented characters in a saved address are corrupted
    AccentsGarbled,
    /// Quotes in a saved address are displayed as HTML entities
    QuotesEscaped,
    /// The date of a saved address is one day earlier than entered
    DateSlipsADay,
    /// Text in a saved address is truncated to 24 characters
    LongTextCutOff,
    /// A changed city is shown, but not stored
    EditForgetsCity,
    /// Editing an address clears its notes
    EditWipesNotes,
    /// Editing any address overwrites the first address
    EditOverwritesFirstAddress,
    /// Deleting an address also deletes the next one
    DeleteTakesTheNextToo,

    /// The product search is case-sensitive
    SearchIsCaseSensitive,
    /// The count of products ignores the search and the filter
    CountIgnoresSearch,
    /// With a category chosen, the search is ignored
    CategoryDropsSearch,
    /// Filtering orders by "Shipped" also lists delivered orders
    StatusFilterLeaks,
    /// Prices are sorted as text, so 59 follows 429
    PriceSortsAsText,
    /// Sorting orders applies only to the current page
    SortCoversOnePage,
    /// Pagination skips one order at each page boundary
    PagingSkipsRows,
    /// Pagination resets the status filter
    PagingDropsFilter,
    /// The cart total ignores quantities
    TotalIgnoresQuantity,
    /// The total on an order's page includes only its first line item
    OrderTotalMissesALine,

    /// Sign-in accepts any password
    AnyPasswordSignsIn,
    /// A wrong password is rejected with no error message
    WrongPasswordSaysNothing,
    /// Signing out shows the sign-in form, but the session stays valid
    SignOutKeepsSession,
}

/// Source text and its replacement.
pub(super) type SourceEdit = (&'static str, &'static str);

impl Bug {
    pub fn all() -> &'static [Bug] {
        Bug::value_variants()
    }

    pub fn get_summary(self) -> String {
        self.to_clap_value().get_help().map(ToString::to_string).unwrap_or_default()
    }

    fn to_clap_value(self) -> PossibleValue {
        self.to_possible_value().expect("no bug is hidden")
    }

    pub(super) fn get_edits(self) -> &'static [SourceEdit] {
        match self {
            Bug::SortByNameThrows => {
                &[("a.name.localeCompare(b.name)", "a.title.localeCompare(b.title)")]
            }
            Bug::ReturnsLinkBroken => {
                &[(r#"href="/help/returns""#, r#"href="/help/return-policy""#)]
            }
            Bug::HelpImageBroken => &[("/images/delivery.svg", "/img/delivery.svg")],
            Bug::DeleteFailsUnnoticed => &[(
                "await api(`addresses/${address.id}`, {}, 'DELETE');",
                "await fetch(`/api/address/${address.id}`, { method: 'DELETE' });",
            )],
            Bug::EmptySearchSpinsForever => &[(
                "byId('no-orders').hidden = count > 0;",
                "byId('no-orders').hidden = true;\n  if (count === 0) return;",
            )],
            Bug::RemoveDoesNothing => {
                &[("line.item).addEventListener('click'", "line.item).addEventListener('onclick'")]
            }
            Bug::BlankQuantityShowsNan => {
                &[("field.value ? field.valueAsNumber : line.quantity", "field.valueAsNumber")]
            }
            Bug::ConfirmationShowsUndefined => &[("${order.delivery.city}", "${order.city}")],
            Bug::CheckoutValidatesOnlyName => {
                &[("deliveryFields.filter(", "deliveryFields.slice(0, 1).filter(")]
            }
            Bug::EmptyCartChecksOut => &[("if (cart.size === 0) {", "if (cart.length === 0) {")],
            Bug::CartAcceptsNegativeQuantity => {
                &[("Math.max(Math.round(wanted), Number(field.min))", "Math.round(wanted)")]
            }
            Bug::PostcodeRefusedSilently => {
                &[("notice.hidden = false;", "notice.hidden = !error.message;")]
            }
            Bug::DoubleClickOrdersTwice => {
                &[("button.disabled = true;", "button.disabled = form.id !== 'delivery';")]
            }
            Bug::CancelSaves => &[(r#"id="cancel" type="button""#, r#"id="cancel""#)],
            Bug::EditWipesNotes => {
                &[("querySelectorAll('input, textarea')", "querySelectorAll('input')")]
            }
            Bug::SearchIsCaseSensitive => &[
                ("search.value.toLowerCase()", "search.value"),
                ("name.toLowerCase().includes", "name.includes"),
            ],
            Bug::CountIgnoresSearch => &[("count = found.length", "count = products.length")],
            Bug::CategoryDropsSearch => &[("found = found.filter(", "found = products.filter(")],
            Bug::PriceSortsAsText => {
                &[("a.price - b.price", "euros(a.price).localeCompare(euros(b.price))")]
            }
            Bug::PagingDropsFilter => {
                &[("await choose({ page:", "await choose({ status: '', page:")]
            }
            Bug::TotalIgnoresQuantity => &[("sum + linePrice(line)", "sum + line.product.price")],
            Bug::WrongPasswordSaysNothing => &[(
                "const account = await api('login', credentials);",
                "const account = await api('login', credentials).catch(() => null);\n    \
                 if (!account) return;",
            )],
            Bug::SignOutKeepsSession => &[
                ("  await api('logout', {});\n", ""),
                (
                    "location.replace('/');",
                    "byId('view').hidden = byId('menu').hidden = byId('account').hidden = true;\n  \
                     byId('welcome').hidden = false;",
                ),
            ],
            _ => &[],
        }
    }
}

/// Its name on the command line.
impl fmt::Display for Bug {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_clap_value().get_name())
    }
}

pub(super) fn apply_edits(source: String, edits: &[SourceEdit]) -> String {
    edits.iter().fold(source, |source, (from, to)| source.replace(from, to))
}

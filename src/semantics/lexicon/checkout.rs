//! Words of carts, checkouts and invoices.

use super::data::define_word_lists;

define_word_lists! {
    "checkout":
    /// First words of a control that puts an item into a selection.
    SELECTION_VERBS,
    /// Words of a control beside a price that does not select the item.
    NON_SELECTING_ACTIONS,
    /// First words of a control that advances a checkout.
    ADVANCING_VERBS,
    /// Words in the name or submit button of a form that takes an order.
    ORDER_TOPICS,
    /// Labels of the fields that are required for the delivery or payment of an order.
    ESSENTIAL_FIELDS,
    /// Labels of the fields that complete an essential one.
    SUPPORTING_FIELDS,
    /// Words of a choice that makes the address or the card unnecessary.
    ORDER_ALTERNATIVES,
    /// Words in the label of a field that is optional, by statement or by convention.
    OPTIONAL_FIELDS,
    /// Statuses of an invoice line that need not count towards the total.
    UNBILLED_STATUSES,
    /// Qualifiers that mark a field as non-essential, such as "Email" in "Email address".
    NON_DELIVERY_QUALIFIERS,
}

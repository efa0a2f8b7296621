//! The address book.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ApiError, Bug, Shop, account::SignedInUser};

const MAX_LINE_LENGTH: usize = 60;
const MAX_NOTES_LENGTH: usize = 200;
const TRUNCATED_LENGTH: usize = 24;
const NOT_FOUND_ERROR: ApiError = ApiError(StatusCode::NOT_FOUND, "That address no longer exists.");
/// The years that the date of an address may have.
const VALID_YEARS: std::ops::Range<i16> = 1900..2100;

pub(super) struct AddressBook {
    entries: Vec<Address>,
    last_id: usize,
}

impl Default for AddressBook {
    fn default() -> Self {
        let initial_fields: Vec<AddressFields> =
            serde_json::from_str(include_str!("../../ai-browser-lab/addresses.json"))
                .expect("the bundled addresses are valid");
        let entries: Vec<_> =
            (1..).zip(initial_fields).map(|(id, fields)| Address { id, fields }).collect();
        AddressBook { last_id: entries.len(), entries }
    }
}

impl AddressBook {
    fn find_index(&self, id: usize) -> Result<usize, ApiError> {
        self.entries.iter().position(|entry| entry.id == id).ok_or(NOT_FOUND_ERROR)
    }
}

#[derive(Clone, Serialize)]
pub(super) struct Address {
    id: usize,
    fields: AddressFields,
}

/// The field values as submitted in the address form.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct AddressFields {
    label: String,
    street: String,
    postcode: String,
    city: String,
    email: String,
    floor: String,
    since: String,
    notes: String,
}

impl AddressFields {
    fn validate(&self, shop: &Shop) -> Result<(), ApiError> {
        let AddressFields { label, street, postcode, city, email, floor, since, notes } = self;
        let is_filled = |text: &str| !text.trim().is_empty();
        let is_postcode_valid =
            postcode.len() == 5 && postcode.bytes().all(|byte| byte.is_ascii_digit());
        let is_email_valid = is_email(email) || shop.has_bug(Bug::AddressAcceptsBadEmail);
        let max_floor = if shop.has_bug(Bug::FloorHasNoUpperLimit) { f64::MAX } else { 50. };
        let is_floor_valid = floor
            .parse()
            .is_ok_and(|number: f64| number.fract() == 0. && (0.0..=max_floor).contains(&number));
        let is_date_valid =
            since.parse().is_ok_and(|date: Date| VALID_YEARS.contains(&date.year()));
        let is_length_valid =
            [label, street, city, email].iter().all(|text| text.chars().count() <= MAX_LINE_LENGTH);
        let silent = shop.has_bug(Bug::PostcodeRefusedSilently);
        let rules = [
            (is_filled(label), "Please enter a label."),
            (is_filled(street), "Please enter a street."),
            (is_postcode_valid, if silent { "" } else { "Please enter a postcode of 5 digits." }),
            (is_filled(city), "Please enter a city."),
            (email.is_empty() || is_email_valid, "Please enter a valid email address."),
            (floor.is_empty() || is_floor_valid, "The floor must be a whole number from 0 to 50."),
            (since.is_empty() || is_date_valid, "Please enter a date from 1900 to 2099."),
            (is_length_valid, "Please keep each line to 60 characters."),
            (notes.chars().count() <= MAX_NOTES_LENGTH, "Please keep the notes to 200 characters."),
        ];
        let violated_rule = rules.into_iter().find(|(is_valid, _)| !is_valid);
        violated_rule.map_or(Ok(()), |(_, message)| Err(ApiError::invalid(message)))
    }

    /// Returns the fields as they are stored, which some bugs corrupt.
    fn into_stored(mut self, shop: &Shop) -> Self {
        for text in [&mut self.label, &mut self.street, &mut self.city, &mut self.notes] {
            *text = match shop.variant.bug {
                Some(Bug::AccentsGarbled) => text.bytes().map(char::from).collect(),
                Some(Bug::QuotesEscaped) => text.replace('\'', "&#39;").replace('"', "&quot;"),
                Some(Bug::LongTextCutOff) => text.chars().take(TRUNCATED_LENGTH).collect(),
                _ => continue,
            };
        }
        if shop.has_bug(Bug::DateSlipsADay)
            && let Ok(day) = self.since.parse().and_then(Date::yesterday)
        {
            self.since = day.to_string();
        }
        self
    }
}

fn is_email(text: &str) -> bool {
    let is_valid_part =
        |part: &str| !part.is_empty() && !part.contains([' ', '@', ',', ';', '<', '>']);
    text.split_once('@').is_some_and(|(user, host)| {
        is_valid_part(user) && host.contains('.') && host.split('.').all(is_valid_part)
    })
}

pub(super) async fn list_addresses(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
) -> Json<Vec<Address>> {
    Json(shop.addresses.lock().entries.clone())
}

pub(super) async fn add_address(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Json(fields): Json<AddressFields>,
) -> Result<(StatusCode, Json<Address>), ApiError> {
    fields.validate(&shop)?;
    let mut book = shop.addresses.lock();
    book.last_id += 1;
    let id = book.last_id;
    book.entries.push(Address { id, fields: fields.clone().into_stored(&shop) });
    Ok((StatusCode::CREATED, Json(Address { id, fields })))
}

pub(super) async fn update_address(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Path(id): Path<usize>,
    Json(fields): Json<AddressFields>,
) -> Result<Json<Address>, ApiError> {
    if !shop.has_bug(Bug::EditSkipsValidation) {
        fields.validate(&shop)?;
    }
    let mut book = shop.addresses.lock();
    let index = book.find_index(id)?;
    let mut stored = fields.clone().into_stored(&shop);
    if shop.has_bug(Bug::EditForgetsCity) {
        stored.city = book.entries[index].fields.city.clone();
    }
    let index = if shop.has_bug(Bug::EditOverwritesFirstAddress) { 0 } else { index };
    book.entries[index].fields = stored;
    Ok(Json(Address { id, fields }))
}

pub(super) async fn delete_address(
    _: SignedInUser,
    State(shop): State<Arc<Shop>>,
    Path(id): Path<usize>,
) -> Result<Json<Value>, ApiError> {
    let mut book = shop.addresses.lock();
    let index = book.find_index(id)?;
    book.entries.remove(index);
    if shop.has_bug(Bug::DeleteTakesTheNextToo) {
        book.entries.retain(|entry| entry.id != id + 1);
    }
    Ok(Json(json!({})))
}

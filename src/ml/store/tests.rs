use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, Uri},
};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::*;
use crate::ml::minilm::MiniLm;

/// A store with an empty cache, whose hub is a loopback server.
struct Fixture {
    store: ModelStore,
    /// Announcements and requested paths, in order.
    log: Arc<Mutex<Vec<String>>>,
    directory: TempDir,
    _server: Runtime,
}

fn create_fixture(
    reply: impl Fn(&str) -> (StatusCode, Vec<u8>) + Clone + Send + Sync + 'static,
) -> Fixture {
    let log = Arc::new(Mutex::new(Vec::new()));
    let (requests, announcements) = (log.clone(), log.clone());
    let router = Router::new().fallback(async move |uri: Uri| {
        requests.lock().push(uri.path().to_owned());
        reply(uri.path())
    });
    let server = Runtime::new().unwrap();
    let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let directory = TempDir::new().unwrap();
    let store = ModelStore {
        custom_directory: None,
        cache_directory: Some(directory.path().to_owned()),
        hub_url: format!("http://{}/mirror/", listener.local_addr().unwrap()),
        offline: false,
        announce: Box::new(move |text| announcements.lock().push(text.to_owned())),
    };
    server.spawn(axum::serve(listener, router).into_future());
    Fixture { store, log, directory, _server: server }
}

fn create_empty_hub() -> Fixture {
    create_fixture(|_| (StatusCode::NOT_FOUND, Vec::new()))
}

fn get_load_error(store: &ModelStore) -> String {
    format!("{:#}", store.fetch_files().and_then(|files| MiniLm::load(&files)).err().unwrap())
}

#[test]
fn downloads_once_and_replaces_truncated_file() {
    let real =
        Arc::new(ModelStore::from_environment(false, Box::new(|_| ())).fetch_files().unwrap());
    let Fixture { mut store, log, directory, _server } = create_fixture(move |path| {
        let file = if path.ends_with(".onnx") { &real.weights } else { &real.tokenizer };
        (StatusCode::OK, fs::read(file).unwrap())
    });
    assert_eq!(store.get_status(), EmbedderStatus::NotDownloaded(directory.path().into()));
    std::thread::scope(|scope| {
        scope.spawn(|| store.fetch_files().unwrap());
        store.fetch_files().unwrap();
    });
    let base = "/mirror/Xenova/all-MiniLM-L6-v2/resolve/main";
    let paths = [format!("{base}/tokenizer.json"), format!("{base}/onnx/model.onnx")];
    assert!(log.lock()[0].contains("MB, once), from http://127.0.0.1:"));
    assert_eq!(log.lock()[1..], paths);

    fs::write(directory.path().join("tokenizer.json"), "{").unwrap();
    store.fetch_files().unwrap();
    assert_eq!(log.lock()[4..], paths[..1]);
    store.offline = true;
    assert_eq!(store.get_status(), EmbedderStatus::Ready(directory.path().into()));
}

#[test]
fn discards_file_with_wrong_checksum() {
    let fixture = create_fixture(|_| (StatusCode::OK, vec![b' '; TOKENIZER.bytes as usize]));
    assert!(
        get_load_error(&fixture.store).contains("tokenizer.json arrived with the wrong checksum")
    );
    assert!(!fixture.directory.path().join("tokenizer.json").exists());
}

#[test]
fn reports_hub_failure_with_workaround() {
    let mut fixture = create_empty_hub();
    let message = get_load_error(&fixture.store);
    assert!(message.contains("404") && message.contains("set QA_EMBEDDER"), "{message}");
    fixture.store.hub_url = "mirror.test:8080".into();
    assert!(get_load_error(&fixture.store).contains("HF_ENDPOINT must be a whole URL"));
}

#[test]
fn sends_no_request_when_offline() {
    let mut fixture = create_empty_hub();
    fixture.store.offline = true;
    assert!(get_load_error(&fixture.store).contains("--offline forbids"));
    assert!(fixture.log.lock().is_empty());
}

#[test]
fn reports_invalid_custom_directory_without_downloading() {
    let mut fixture = create_empty_hub();
    let directory = fixture.directory.path();
    fixture.store.custom_directory = Some(directory.into());
    assert!(get_load_error(&fixture.store).contains("must hold model.onnx and tokenizer.json"));

    fs::write(directory.join("tokenizer.json"), "<html>").unwrap();
    fs::write(directory.join("model.onnx"), "<html>").unwrap();
    assert_eq!(fixture.store.get_status(), EmbedderStatus::Ready(directory.into()));
    let message = get_load_error(&fixture.store);
    assert!(message.contains("cannot load") && message.contains("tokenizer.json"), "{message}");
    assert!(fixture.log.lock().is_empty());
}

//! Devices, locales and time zones, compared with real Playwright.

use axum::{Router, response::Html, routing::get};
use serde_json::json;

use crate::support::{Server, Workspace};

#[test]
fn device_descriptors_match_playwright() {
    let workspace = Workspace::new();
    let spec = "import { devices, test } from '@playwright/test';
        import { writeFileSync } from 'node:fs';
        test('list', () => writeFileSync('devices.json', JSON.stringify(devices)));";
    workspace.write("list/list.spec.ts", spec);
    workspace.write("list/playwright.config.ts", "export default { outputDir: 'results' };");
    workspace.run_playwright("list", &[], &[]).assert_exit_code(0);
    let playwright_devices = workspace.read_json("list/devices.json");

    let qa_devices = qa::test_api::session::list_devices();
    assert!(qa_devices.len() > 100);
    for (name, screen) in qa_devices {
        let device = &playwright_devices[&name];
        let size = json!({ "width": screen.width, "height": screen.height });
        assert_eq!(device["viewport"], size, "{name}");
        let display = screen.display.map(|(w, h)| json!({ "width": w, "height": h }));
        assert_eq!(device["screen"], json!(display), "{name}");
        assert_eq!(device["deviceScaleFactor"], screen.scale, "{name}");
        assert_eq!([&device["isMobile"], &device["hasTouch"]], [screen.mobile; 2], "{name}");
        assert_eq!(device["userAgent"], screen.user_agent, "{name}");
    }
}

#[test]
fn rejects_unknown_device_time_zone_or_locale() {
    let workspace = Workspace::new();
    workspace.write("app.yaml", "url: http://127.0.0.1:1\ngoals: [Reload]");
    for (flag, value, suggestion) in [
        ("--device", "iphone15", "\"iPhone 15\""),
        ("--device", "pixel 7 Landscape", "\"Pixel 7 landscape\""),
        ("--timezone", "berlin", "\"Europe/Berlin\""),
        ("--locale", "German", "de-DE"),
    ] {
        let output = workspace.run_qa(&["explore", "app.yaml", flag, value]).assert_exit_code(2);
        assert!(output.stderr.contains(suggestion), "{}", output.stderr);
    }
}

#[test]
fn emulation_is_identical_in_qa_and_spec() {
    let page = r#"<meta name="viewport" content="width=device-width"><h1>Home</h1><script>
        const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
        const request = new XMLHttpRequest();
        request.open('GET', '/seen?' + [innerWidth, innerHeight, devicePixelRatio,
          navigator.maxTouchPoints, matchMedia('(pointer: coarse)').matches,
          matchMedia('(hover: hover)').matches, navigator.language, locale, timeZone,
          navigator.userAgent, navigator.userAgentData.mobile, navigator.userAgentData.platform,
          screen.width, screen.height, screen.orientation.type], false);
        request.send();
    </script>"#;
    let cases = [
        (
            "device: iPhone 15\nlocale: de_DE\ntimezone: Asia/Tokyo",
            "393,659,3,1,true,false,de-DE,de-DE,Asia/Tokyo",
        ),
        ("device: Pixel 7 landscape", "863,360,2.625,1,true,false,en-US"),
        ("device: Desktop Safari\nviewport: 900x700", "900,700,2,0,false,true,en-US"),
    ];
    let workspace = Workspace::new();
    let apps = cases.map(|(settings, _)| {
        let app = Server::start(Router::new().fallback(get(Html(page))));
        let scenario =
            format!("url: {}\n{settings}\ngoals: [expect: '\"Home\" is visible']", app.url());
        workspace.write(format!("all/app-{}.yaml", app.port()), scenario);
        app
    });
    workspace.run_qa(&["explore", "all"]).assert_exit_code(0);
    workspace.run_playwright("qa-out", &[], &[]).assert_exit_code(0);

    for (app, (_, expected)) in apps.iter().zip(cases) {
        let seen: Vec<_> =
            app.requests().into_iter().filter(|request| request.path.contains('?')).collect();
        let [by_qa, by_spec] = &seen[..] else { panic!("{seen:?}") };
        assert!(by_qa.path.contains(expected), "{}", by_qa.path);
        assert_eq!(by_qa.path, by_spec.path);
        assert_eq!(by_qa.headers["user-agent"], by_spec.headers["user-agent"]);
    }
}

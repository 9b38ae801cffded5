//! The one HTML file, with a content security policy that admits only its own script and style.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use sha2::{Digest, Sha256};

const FRAME: &str = include_str!("../page/frame.html");
const STYLE: &str = include_str!("../page/style.css");
const WORKER: &str = include_str!("../page/worker.js");
const MODULE: &[u8] = include_bytes!("../page/booth.wasm");
/// They share one scope, and the last starts the page.
const SCRIPTS: [&str; 12] = [
    include_str!("../page/dom.js"),
    include_str!("../page/core.js"),
    include_str!("../page/storage.js"),
    include_str!("../page/problems.js"),
    include_str!("../page/questions.js"),
    include_str!("../page/voting.js"),
    include_str!("../page/casting.js"),
    include_str!("../page/auditing.js"),
    include_str!("../page/receipts.js"),
    include_str!("../page/results.js"),
    include_str!("../page/public.js"),
    include_str!("../page/main.js"),
];

/// The booth, as `lattice mix booth` writes it.
pub fn page() -> String {
    let (worker, module) = (serde_json::Value::from(WORKER), BASE64.encode(MODULE));
    let script = format!(
        "\"use strict\";\n{}const WORKER = {worker};\nconst MODULE = \"{module}\";\nstart();\n",
        SCRIPTS.concat()
    );
    let digest = |text: &str| BASE64.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}' 'wasm-unsafe-eval'; style-src 'sha256-{}'; \
         worker-src blob:; connect-src https: http:; img-src data:; base-uri 'none'; \
         form-action 'none'",
        digest(&script),
        digest(STYLE)
    );
    FRAME.replace("{policy}", &policy).replace("{style}", STYLE).replace("{script}", &script)
}

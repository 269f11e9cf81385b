//! The registered functions against those of consul-template 0.42.1.

use std::collections::BTreeSet;

const UTILITIES: &str = "\
    base64Encode base64Decode base64URLEncode base64URLDecode sha256Hex md5sum hmacSHA256Hex \
    toLower toUpper toTitle trim trimPrefix trimSuffix trimSpace replaceAll regexMatch \
    regexReplaceAll split splitToMap join indent parseBool parseInt parseUint parseFloat \
    parseJSON parseYAML toJSON toJSONPretty toUnescapedJSON toUnescapedJSONPretty toYAML toTOML \
    explode explodeMap mergeMap mergeMapWithOverride byKey byTag byPort byMeta contains in \
    containsAll containsAny containsNone containsNotAll loop add subtract multiply divide modulo \
    minimum maximum env mustEnv envOrDefault timestamp executeTemplate scratch plugin \
    writeToFile sockaddr spew_sdump spew_sprintf spew_dump spew_printf";

const CONSUL: &str = "\
    caLeaf caRoots connect datacenters exportedServices importedServices key keyExists \
    keyOrDefault ls node nodes partitions peerings safeLs safeTree service services tree";

const NOMAD: &str =
    "nomadService nomadServices nomadVar nomadVarExists nomadVarList nomadVarListSafe";

/// Sprig's hermetic set, which templates call with the prefix `sprig_`.
const SPRIG: &str = "\
    hello abbrev abbrevboth trunc trim upper lower title untitle substr repeat trimall trimAll \
    trimSuffix trimPrefix nospace initials swapcase shuffle snakecase camelcase kebabcase wrap \
    wrapWith contains hasPrefix hasSuffix quote squote cat indent nindent replace plural split \
    splitList splitn join sortAlpha toString toStrings atoi int int64 float64 toDecimal seq \
    until untilStep add1 add sub div mod mul randInt add1f addf subf divf mulf biggest max min \
    maxf minf ceil floor round ago duration durationRound must_date_modify mustDateModify toDate \
    mustToDate unixEpoch default empty coalesce all any ternary fail fromJson toJson \
    toPrettyJson toRawJson mustFromJson mustToJson mustToPrettyJson mustToRawJson deepCopy \
    mustDeepCopy typeOf typeIs typeIsLike kindOf kindIs deepEqual base dir clean ext isAbs \
    osBase osClean osDir osExt osIsAbs urlParse urlJoin b64enc b64dec b32enc b32dec sha1sum \
    sha256sum sha512sum adler32sum dict get set unset hasKey pluck keys pick omit merge \
    mergeOverwrite mustMerge mustMergeOverwrite values dig tuple list append push mustAppend \
    mustPush prepend mustPrepend first mustFirst rest mustRest last mustLast initial mustInitial \
    reverse mustReverse uniq mustUniq without mustWithout has mustHas slice mustSlice concat \
    chunk mustChunk compact mustCompact bcrypt htpasswd genPrivateKey derivePassword \
    buildCustomCert genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert \
    genSignedCertWithKey encryptAES decryptAES semver semverCompare regexMatch mustRegexMatch \
    regexFindAll mustRegexFindAll regexFind mustRegexFind regexReplaceAll mustRegexReplaceAll \
    regexReplaceAllLiteral mustRegexReplaceAllLiteral regexSplit mustRegexSplit regexQuoteMeta";

/// Those that consul-template lacks.
const OWN: [&str; 5] = ["emit", "resource", "resources", "secretExists", "secretOrDefault"];

#[test]
fn every_function_is_there_and_no_other() {
    let utilities = UTILITIES
        .split(' ')
        .chain(["file", "pkiCert", "secret", "secrets"])
        .chain(CONSUL.split(' '))
        .chain(NOMAD.split(' '))
        .chain(OWN)
        .map(str::to_owned);
    let sprig = SPRIG.split(' ').map(|name| format!("sprig_{name}"));
    let expected: BTreeSet<_> = utilities.chain(sprig).collect();
    assert_eq!(expected.len(), 68 + 29 + 194 + OWN.len());

    let registered: BTreeSet<_> = liveconf_render::functions().names().map(str::to_owned).collect();
    let missing: Vec<_> = expected.difference(&registered).collect();
    let extra: Vec<_> = registered.difference(&expected).collect();
    assert!(missing.is_empty() && extra.is_empty(), "missing {missing:?}, extra {extra:?}");
}

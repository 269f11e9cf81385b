//! The names are those that consul-template takes from sprig.

use std::collections::BTreeSet;

use liveconf_template::Functions;

const NAMES: &str = "
    hello abbrev abbrevboth trunc trim upper lower title untitle substr repeat trimall trimAll
    trimSuffix trimPrefix nospace initials swapcase shuffle snakecase camelcase kebabcase wrap
    wrapWith contains hasPrefix hasSuffix quote squote cat indent nindent replace plural split
    splitList splitn join sortAlpha toString toStrings atoi int int64 float64 toDecimal seq until
    untilStep add1 add sub div mod mul randInt add1f addf subf divf mulf biggest max min maxf minf
    ceil floor round ago duration durationRound must_date_modify mustDateModify toDate mustToDate
    unixEpoch default empty coalesce all any ternary fail fromJson toJson toPrettyJson toRawJson
    mustFromJson mustToJson mustToPrettyJson mustToRawJson deepCopy mustDeepCopy typeOf typeIs
    typeIsLike kindOf kindIs deepEqual base dir clean ext isAbs osBase osClean osDir osExt osIsAbs
    urlParse urlJoin b64enc b64dec b32enc b32dec sha1sum sha256sum sha512sum adler32sum dict get
    set unset hasKey pluck keys pick omit merge mergeOverwrite mustMerge mustMergeOverwrite values
    dig tuple list append push mustAppend mustPush prepend mustPrepend first mustFirst rest
    mustRest last mustLast initial mustInitial reverse mustReverse uniq mustUniq without
    mustWithout has mustHas slice mustSlice concat chunk mustChunk compact mustCompact bcrypt
    htpasswd genPrivateKey derivePassword buildCustomCert genCA genCAWithKey genSelfSignedCert
    genSelfSignedCertWithKey genSignedCert genSignedCertWithKey encryptAES decryptAES semver
    semverCompare regexMatch mustRegexMatch regexFindAll mustRegexFindAll regexFind mustRegexFind
    regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral
    regexSplit mustRegexSplit regexQuoteMeta";

#[test]
fn all_are_there_and_no_others() {
    let expected: BTreeSet<_> = NAMES.split_whitespace().collect();
    let functions = Functions::standard();
    let found: BTreeSet<_> =
        functions.names().filter_map(|name| name.strip_prefix("sprig_")).collect();
    assert_eq!(expected.len(), 194);
    assert_eq!(found, expected);
}

// Packs a Foundry world's directory into a zip archive, so that it is uploaded as one file.

/** The files that the importer reads: `world.json`, and a few of the world's databases. */
const IMPORTED_PATH_PATTERN =
  /(^|\/)(world\.json|(messages|chat|users|actors|scenes|settings)(\.db|\/(\d+\.(ldb|log|sst)|CURRENT|MANIFEST-\d+)))$/;
/** A compendium may have the name of one of those databases. */
const COMPENDIUM_PATH_PATTERN = /\/packs\//;

const GZIP_HEADER_BYTES = 10;
const GZIP_TRAILER_BYTES = 8;

const ZIP_VERSION = 20;
const UTF8_NAME_FLAG = 0x800;
const DEFLATE_METHOD = 8;
const LOCAL_HEADER_SIGNATURE = 0x04034b50;
const CENTRAL_HEADER_SIGNATURE = 0x02014b50;
const END_RECORD_SIGNATURE = 0x06054b50;

/**
 * Return those of a chosen directory's `files` that an import needs. Maps and sounds are left out.
 * @param {Iterable<File>} files
 */
export function filterWorldFiles(files) {
  return [...files].filter(
    ({ webkitRelativePath: path }) =>
      IMPORTED_PATH_PATTERN.test(path) && !COMPENDIUM_PATH_PATTERN.test(path),
  );
}

/**
 * Return a zip archive of `files`, named after the directory that they were chosen from.
 * @param {File[]} files
 */
export async function createZipArchive(files) {
  /** @type {Blob[]} */
  const entries = [];
  /** @type {BlobPart[]} */
  const centralHeaders = [];
  let offset = 0;
  for (const file of files) {
    const name = new TextEncoder().encode(file.webkitRelativePath);
    const { data, checksum } = await deflateFile(file);
    const commonFields = new Blob([
      encodeUint16(ZIP_VERSION, UTF8_NAME_FLAG, DEFLATE_METHOD, 0, 0), // No time or date.
      checksum,
      encodeUint32(data.size, file.size),
      encodeUint16(name.length, 0), // No extra field.
    ]);
    const entry = new Blob([encodeUint32(LOCAL_HEADER_SIGNATURE), commonFields, name, data]);
    entries.push(entry);
    centralHeaders.push(
      encodeUint32(CENTRAL_HEADER_SIGNATURE),
      encodeUint16(ZIP_VERSION),
      commonFields,
      new Uint8Array(10), // No comment, disk number or file attributes.
      encodeUint32(offset),
      name,
    );
    offset += entry.size;
  }
  const centralDirectory = new Blob(centralHeaders);
  const endRecord = [
    encodeUint32(END_RECORD_SIGNATURE),
    encodeUint16(0, 0, files.length, files.length),
    encodeUint32(centralDirectory.size, offset),
    encodeUint16(0),
  ];
  const [directoryName] = files[0].webkitRelativePath.split("/");
  return new File([...entries, centralDirectory, ...endRecord], `${directoryName}.zip`);
}

/**
 * Return the deflate stream and the CRC-32 of `file`. A gzip stream holds both, as zip needs them.
 * @param {File} file
 */
async function deflateFile(file) {
  const gzip = await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  return {
    data: gzip.slice(GZIP_HEADER_BYTES, -GZIP_TRAILER_BYTES),
    checksum: gzip.slice(-GZIP_TRAILER_BYTES).slice(0, 4),
  };
}

/** @param {number[]} values */
function encodeUint16(...values) {
  return Uint8Array.from(values.flatMap((value) => [value, value >>> 8]));
}

/** @param {number[]} values */
function encodeUint32(...values) {
  return encodeUint16(...values.flatMap((value) => [value, value >>> 16]));
}

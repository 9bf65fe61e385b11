#include "model/voiceprint.h"

#include <string.h>

static const container_kind voiceprint_kind = {"VOIC", "voiceprint", 2, 2 * MAX_PAYLOAD + 8192};

enum { PAYLOAD_ALIGNMENT = 16, V1_UNUSED_BYTES = 264 };

static const void *read_payload(container_reader *reader, uint32_t size) {
    spkv_read_align(reader, PAYLOAD_ALIGNMENT);
    return spkv_read(reader, size);
}

static void read_foil(container_reader *reader, voiceprint_fields *fields) {
    foil_record *foil = &fields->foil;
    fields->speech.voicing = spkv_read_f32(reader, -2, 2);
    foil->nearness = spkv_read_f32(reader, -1e30F, 1e30F);
    foil->self_score = spkv_read_f32(reader, -1e30F, 1e30F);
    foil->scale = spkv_read_f32(reader, 0, 1);
    foil->dimension = spkv_read_u32(reader, 0, MAX_EMBEDDING);
    foil->levels = spkv_read(reader, foil->dimension);
}

static void read_phrase(container_reader *reader, voiceprint_fields *fields) {
    if (!spkv_read_u32(reader, 0, PHRASE_REVISION)) return;
    fields->phrase = (const void *)(reader->data + reader->position);
    uint32_t count = spkv_read_u32(reader, 1, MOST_SOUNDS);
    spkv_read(reader, pattern_size(count) - sizeof count);
}

static void read_fields(container_reader *reader, voiceprint_fields *fields) {
    spkv_read_into(reader, &fields->fingerprint, sizeof fields->fingerprint);
    fields->strategy = spkv_read_text(reader, MAX_NAME);
    fields->payload_name = spkv_read_text(reader, MAX_NAME);
    fields->payload_version = spkv_read_u32(reader, 0, UINT32_MAX);
    fields->takes = spkv_read_u32(reader, 1, UINT32_MAX);
    fields->speech.seconds = spkv_read_f32(reader, 1e-6F, 1e12F);
    fields->speech.snr_db = spkv_read_f32(reader, 0, 100);
    fields->speech.narrowband = spkv_read_f32(reader, 0, 1);
    if (reader->version < 2) spkv_read(reader, V1_UNUSED_BYTES);
    else fields->has_foil = spkv_read_u32(reader, 0, 1);
    if (fields->has_foil) read_foil(reader, fields);
    if (reader->version >= 2) read_phrase(reader, fields);
    fields->payload_size = spkv_read_u32(reader, 1, MAX_PAYLOAD);
    fields->payload = read_payload(reader, fields->payload_size);
    bool adapted = spkv_read_u32(reader, 0, 1);
    fields->enrolled = adapted ? read_payload(reader, fields->payload_size) : fields->payload;
}

spkv_status spkv_voiceprint_from_bytes(const void *data, uint64_t size,
                                       spkv_voiceprint **voiceprint, spkv_error *error) {
    REQUIRE_OUTPUT(voiceprint);
    REQUIRE(data != NULL);
    container_reader reader;
    TRY(spkv_read_begin(&reader, &voiceprint_kind, data, size, false, error));
    const size_t offset = ROUND_UP(sizeof(spkv_voiceprint), ALIGNMENT);
    spkv_voiceprint *made = spkv_alloc(1, offset + (size_t)size);
    if (!made) return FAIL_MEMORY(error);
    made->size = (size_t)size;
    made->data = reader.data = memcpy((char *)made + offset, data, made->size);
    memcpy(&made->checksum, reader.data + reader.end, sizeof made->checksum);
    read_fields(&reader, &made->fields);
    spkv_status status = spkv_read_end(&reader, error);
    if (status == SPKV_OK) *voiceprint = made;
    else spkv_free(made);
    return status;
}

static void write_foil(container_writer *writer, const voiceprint_fields *fields) {
    const foil_record *foil = &fields->foil;
    spkv_write_f32(writer, fields->speech.voicing);
    spkv_write_f32(writer, foil->nearness);
    spkv_write_f32(writer, foil->self_score);
    spkv_write_f32(writer, foil->scale);
    spkv_write_block(writer, foil->levels, foil->dimension);
}

static void write_payload(container_writer *writer, const void *payload, uint32_t size) {
    spkv_write_align(writer, PAYLOAD_ALIGNMENT);
    spkv_write(writer, payload, size);
}

spkv_status spkv_voiceprint_make(const voiceprint_fields *fields, spkv_voiceprint **voiceprint,
                                 spkv_error *error) {
    bool adapted = memcmp(fields->payload, fields->enrolled, fields->payload_size) != 0;
    container_writer writer = spkv_write_begin(&voiceprint_kind);
    spkv_write(&writer, &fields->fingerprint, sizeof fields->fingerprint);
    spkv_write_text(&writer, fields->strategy);
    spkv_write_text(&writer, fields->payload_name);
    spkv_write_u32(&writer, fields->payload_version);
    spkv_write_u32(&writer, fields->takes);
    spkv_write_f32(&writer, fields->speech.seconds);
    spkv_write_f32(&writer, fields->speech.snr_db);
    spkv_write_f32(&writer, fields->speech.narrowband);
    spkv_write_u32(&writer, fields->has_foil);
    if (fields->has_foil) write_foil(&writer, fields);
    spkv_write_u32(&writer, fields->phrase ? PHRASE_REVISION : 0);
    if (fields->phrase) spkv_write(&writer, fields->phrase, pattern_size(fields->phrase->count));
    spkv_write_u32(&writer, fields->payload_size);
    write_payload(&writer, fields->payload, fields->payload_size);
    spkv_write_u32(&writer, adapted);
    if (adapted) write_payload(&writer, fields->enrolled, fields->payload_size);
    spkv_bytes *bytes;
    TRY(spkv_write_end(&writer, &bytes, error));
    spkv_status status = spkv_voiceprint_from_bytes(bytes->data, bytes->size, voiceprint, error);
    spkv_bytes_free(bytes);
    return status;
}

spkv_status spkv_voiceprint_with_phrase(const spkv_voiceprint *voiceprint,
                                        const phrase_pattern *phrase, spkv_voiceprint **made,
                                        spkv_error *error) {
    voiceprint_fields fields = voiceprint->fields;
    fields.phrase = phrase;
    return spkv_voiceprint_make(&fields, made, error);
}

spkv_status spkv_voiceprint_to_bytes(const spkv_voiceprint *voiceprint, spkv_bytes **bytes,
                                     spkv_error *error) {
    REQUIRE_OUTPUT(bytes);
    REQUIRE(voiceprint != NULL);
    return spkv_bytes_create(voiceprint->data, voiceprint->size, bytes, error);
}

spkv_status spkv_voiceprint_describe(const spkv_voiceprint *voiceprint, spkv_voiceprint_info *info,
                                     spkv_error *error) {
    REQUIRE(voiceprint != NULL);
    REQUIRE_STRUCT(info);
    const voiceprint_fields *fields = &voiceprint->fields;
    spkv_voiceprint_info own = {sizeof own, fields->takes, fields->fingerprint, fields->strategy,
                                fields->speech.seconds};
    WRITE_STRUCT(info, &own);
    return SPKV_OK;
}

void spkv_voiceprint_free(spkv_voiceprint *voiceprint) {
    if (voiceprint && drop_holder(&voiceprint->holders)) spkv_free(voiceprint);
}

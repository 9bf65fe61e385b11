#include "model/voiceprint.h"

#include <string.h>

static const container_kind voiceprint_kind = {"VOIC", "voiceprint", 1, 2 * MAX_PAYLOAD + 1024};

enum { PAYLOAD_ALIGNMENT = 16 };

static const void *read_payload(container_reader *reader, uint32_t size) {
    spkv_read_align(reader, PAYLOAD_ALIGNMENT);
    return spkv_read(reader, size);
}

static void read_fields(container_reader *reader, voiceprint_fields *fields) {
    spkv_read_into(reader, &fields->fingerprint, sizeof fields->fingerprint);
    fields->strategy = spkv_read_text(reader, MAX_NAME);
    fields->payload_name = spkv_read_text(reader, MAX_NAME);
    fields->payload_version = spkv_read_u32(reader, 0, UINT32_MAX);
    fields->takes = spkv_read_u32(reader, 1, UINT32_MAX);
    speech_quality *speech = &fields->speech;
    spkv_read_into(reader, speech, sizeof *speech);
    spkv_read_expect(reader,
                     speech->seconds > 0 && speech->seconds < 1e12F && speech->snr_db >= 0 &&
                         speech->snr_db < 100 && speech->narrowband >= 0 &&
                         speech->narrowband <= 1 && speech->fall_db >= 0 && speech->fall_db < 100 &&
                         speech->oddness >= 0 && speech->oddness <= MAX_ODDNESS,
                     "a number is out of range");
    const uint8_t *sounds = spkv_read(reader, SOUND_CELLS);
    for (int i = 0; sounds && i < SOUND_CELLS; i++) fields->sounds[i] = sounds[i];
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
    made->quality =
        (enrolled_quality){made->fields.speech, spkv_sound_variety(made->fields.sounds)};
    spkv_status status = spkv_read_end(&reader, error);
    if (status == SPKV_OK) *voiceprint = made;
    else spkv_free(made);
    return status;
}

static void write_sounds(container_writer *writer, const float *sounds) {
    uint8_t levels[SOUND_CELLS];
    float peak = 1e-20F;
    for (int i = 0; i < SOUND_CELLS; i++) peak = MAX(peak, sounds[i]);
    for (int i = 0; i < SOUND_CELLS; i++)
        levels[i] = (uint8_t)(sounds[i] / peak * UINT8_MAX + 0.5F);
    spkv_write(writer, levels, sizeof levels);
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
    spkv_write(&writer, &fields->speech, sizeof fields->speech);
    write_sounds(&writer, fields->sounds);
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

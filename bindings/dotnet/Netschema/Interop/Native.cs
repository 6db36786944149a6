using System;
using System.Runtime.InteropServices;

namespace Netschema
{
    /// <summary>The functions of <c>netschema.h</c>, which documents them.</summary>
    internal static unsafe class Native
    {
        private const string Library = "netschema";

        /// <summary>Throws an error. Returns false if what a function looked for is absent.</summary>
        public static bool Check(ErrorCode result) =>
            result == ErrorCode.Ok || (result == ErrorCode.Absent ? false : throw Error(result));

        /// <summary>The exception for the error that this thread has just had.</summary>
        public static NetschemaException Error(ErrorCode result) =>
            new NetschemaException(result, Marshal.PtrToStringUTF8(netschema_last_error()));

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_schema_load(byte* data, nuint size, out ulong schema);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_connect(ulong schema, NativeConfig* config, out ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_client_free(ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_receive(ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_send(ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_disconnect(ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_poll_event(ulong client, NativeEvent* polled);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_event_part(
            ulong client, EventPart part, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_status(ulong client, ClientStatus* status);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_stats(ulong client, ConnectionStats* stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_seat_token(ulong client, byte* token, nuint capacity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_objects(ulong client, NetId* objects, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_object_info(ulong client, ulong id, ObjectInfo* info);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_read(
            ulong client, ulong id, uint state, Source source, byte* value, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_read_all(
            ulong client, uint state, Source source, NetId* objects, byte* values, nuint size, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_can_set(ulong client, ulong id, uint state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_set(ulong client, ulong id, uint state, byte* value, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_teleport(ulong client, ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_input(
            ulong client, uint input, byte* value, nuint size, out uint ticks);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_call(
            ulong client, uint rpc, ulong target, uint recipient, uint group, byte* args, nuint size, out ulong request);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_reply(ulong client, ulong request, uint rpc, byte* reply, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_new(
            ulong schema, uint* states, nuint count, uint input, uint smoothingMs, out ulong predictor);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_free(ulong predictor);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_insert(ulong predictor, ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_remove(ulong predictor, ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_contains(ulong predictor, ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_objects(
            ulong predictor, NetId* objects, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_update(
            ulong predictor, ulong client, IntPtr step, IntPtr context, out ulong rollback);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_spawn(
            ulong predictor, ulong client, byte* record, nuint size, out ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_predictor_read(
            ulong predictor, ulong client, ulong id, Source source, byte* record, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ErrorCode netschema_step_spawn(byte* record, nuint size, out ulong id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern IntPtr netschema_last_error();
    }
}

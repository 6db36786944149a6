using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Netschema
{
    /// <summary>
    /// Lets the native library run a step. An ahead-of-time compiler can export only a static method that is not generic,
    /// so every predictor shares one, and finds its own step through the context pointer.
    /// </summary>
    internal abstract unsafe class StepCallback
    {
        // The field keeps the delegate alive for as long as the pointer is in use.
        private static readonly Function Delegate = OnStep;
        private static readonly IntPtr Pointer = Marshal.GetFunctionPointerForDelegate(Delegate);

        private ExceptionDispatchInfo? failure;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void Function(IntPtr context, IntPtr step);

        /// <summary>Updates a predictor, and then throws the exception of the first step that failed.</summary>
        public ErrorCode Update(ulong predictor, ulong client, out ulong rollback)
        {
            var context = GCHandle.Alloc(this);
            ErrorCode result = Native.netschema_predictor_update(
                predictor, client, Pointer, GCHandle.ToIntPtr(context), out rollback);
            context.Free();
            ExceptionDispatchInfo? thrown = failure;
            failure = null;
            thrown?.Throw();
            return result;
        }

        protected abstract void Run(in NativeStep step);

        [MonoPInvokeCallback(typeof(Function))]
        private static void OnStep(IntPtr context, IntPtr step)
        {
            var callback = (StepCallback)GCHandle.FromIntPtr(context).Target;
            try
            {
                callback.Run(*(NativeStep*)step);
            }
            catch (Exception error)
            {
                // No exception may unwind through native frames.
                callback.failure ??= ExceptionDispatchInfo.Capture(error);
            }
        }
    }

    /// <summary>Mono's ahead-of-time compiler looks for an attribute of this name, in any assembly.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }
}

namespace Netschema
{
    /// <summary>Why the server overruled a write.</summary>
    public enum CorrectionCause
    {
        /// <summary>The object has had another owner, and is back.</summary>
        Reassigned = 0,

        /// <summary>The game on the server wrote the state.</summary>
        Overwritten = 1,

        /// <summary>The write was refused.</summary>
        Refused = 2,

        /// <summary>The validator put another value in its place.</summary>
        Amended = 3,
    }
}

using System;
using System.Collections.Generic;
using System.Linq;

namespace Netschema.Generated
{
    /// <summary>Compares collections by their elements. Null equals an empty collection.</summary>
    public static class Equality
    {
        /// <summary>Whether two arrays or lists have equal elements in the same order.</summary>
        public static bool Ordered<T>(IReadOnlyList<T>? left, IReadOnlyList<T>? right, Func<T, T, bool> equal)
        {
            int count = left?.Count ?? 0;
            bool isEqual = count == (right?.Count ?? 0);
            for (int index = 0; isEqual && index < count; index++)
            {
                isEqual = equal(left![index], right![index]);
            }
            return isEqual;
        }

        /// <summary>Whether two sets have equal elements.</summary>
        public static bool Set<T>(HashSet<T>? left, HashSet<T>? right, Func<T, T, bool> equal)
        {
            int count = left?.Count ?? 0;
            if (count == 0 || count != right?.Count)
            {
                return count == (right?.Count ?? 0);
            }
            foreach (T element in left!)
            {
                if (!right.Contains(element) && !Search(right, element, equal))
                {
                    return false;
                }
            }
            return true;
        }

        /// <summary>Whether two maps have equal entries.</summary>
        public static bool Map<TKey, TValue>(
            Dictionary<TKey, TValue>? left,
            Dictionary<TKey, TValue>? right,
            Func<KeyValuePair<TKey, TValue>, KeyValuePair<TKey, TValue>, bool> equal)
            where TKey : notnull
        {
            int count = left?.Count ?? 0;
            if (count == 0 || count != right?.Count)
            {
                return count == (right?.Count ?? 0);
            }
            foreach (KeyValuePair<TKey, TValue> entry in left!)
            {
                bool isEqual = right.TryGetValue(entry.Key, out TValue value)
                    ? equal(entry, new KeyValuePair<TKey, TValue>(entry.Key, value))
                    : Search(right, entry, equal);
                if (!isEqual)
                {
                    return false;
                }
            }
            return true;
        }

        // A hash table does not find a key that is itself a collection, because it compares references.
        private static bool Search<T>(IEnumerable<T> entries, T wanted, Func<T, T, bool> equal) =>
            entries.Any(entry => equal(entry, wanted));
    }
}
